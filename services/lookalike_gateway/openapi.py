"""The OpenAPI description, derived from the views."""

import inspect
import re
from collections import defaultdict
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import Flask
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from lookalike.schemas.base import Problem
from lookalike.schemas.images import Manifest
from lookalike.schemas.search import Query
from lookalike.schemas.storefront import StorefrontQuery
from lookalike_gateway import problems
from lookalike_gateway.routing import Operation

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_PATH_PARAMETER = re.compile(r"<(\w+)>")
_REFUSED_BY_SERVER = {
    "description": "The URL or a header is over 8 kB",
    "content": {"text/html": {}},
}

FILE: Json = {"type": "string", "format": "binary"}


def reference(schema: type[BaseModel]) -> Json:
    return {"$ref": _REFERENCE.format(model=schema.__name__)}


def multipart(required: str, **parts: Json) -> Json:
    """A body of files, and of fields that hold JSON."""
    encoding = {name: {"contentType": "application/json"} for name in parts if name != required}
    schema = {"type": "object", "required": [required], "properties": parts}
    return {"multipart/form-data": {"schema": schema, "encoding": encoding}}


def serve_description(app: Flask, operations: list[Operation]) -> None:
    app.add_url_rule("/openapi.json", "openapi", cache(lambda: describe(operations)))


def describe(operations: list[Operation]) -> Json:
    paths: defaultdict[str, Json] = defaultdict(dict)
    for operation in operations:
        path = _PATH_PARAMETER.sub(r"{\1}", operation.path)
        paths[path][operation.method.lower()] = _operation(operation)
    used = [schema for it in operations for schema in (it.body, it.answer) if schema]
    used += [Manifest, Problem, Query, StorefrontQuery]
    _, schemas = models_json_schema(
        [(schema, "validation") for schema in dict.fromkeys(used)],
        ref_template=_REFERENCE,
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lookalike", "version": version("lookalike")},
        "paths": paths,
        "security": [{"key": []}],
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(operation: Operation) -> Json:
    summary, _, details = (inspect.getdoc(operation.view) or "").partition("\n")
    content: Json = {media: {} for media in operation.media}
    if operation.answer:
        content = _json(operation.answer)
    failure = {"description": "A problem", "content": _json(Problem, problems.MEDIA_TYPE)}
    described: Json = {
        "operationId": operation.view.__name__,
        "tags": [operation.group],
        "summary": summary,
        "description": details.strip(),
        "parameters": _parameters(operation),
        "responses": {
            str(operation.status): {
                "description": HTTPStatus(operation.status).phrase,
                "content": content,
            },
            "414": _REFUSED_BY_SERVER,
            "431": _REFUSED_BY_SERVER,
            "4XX": failure,
            "503": failure,
            "507": failure,
        },
    }
    if operation.body:
        required = any(field.is_required() for field in operation.body.model_fields.values())
        described["requestBody"] = {"required": required, "content": _json(operation.body)}
    if operation.takes:
        described["requestBody"] = {"required": True, "content": operation.takes}
    if getattr(operation.view, "access", None) == "open":
        described["security"] = []
    return described


def _parameters(operation: Operation) -> list[Json]:
    listed: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
        for name in _PATH_PARAMETER.findall(operation.path)
    ]
    if operation.parameters:
        for name, schema in operation.parameters.model_json_schema()["properties"].items():
            # A query string has no null: an optional parameter is left out.
            value = schema.pop("anyOf", [{}])[0] | schema
            value = {key: part for key, part in value.items() if part is not None}
            listed.append({"name": name, "in": "query", "schema": value})
    return listed


def _json(schema: type[BaseModel], media_type: str = "application/json") -> Json:
    return {media_type: {"schema": reference(schema)}}
