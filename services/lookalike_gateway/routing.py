"""Views whose annotations say what they take and give, for validation and for OpenAPI alike.

An argument named `collection` receives the collection in the path, `body` the JSON body, and
`asked` the query string. A view returns a schema, None, or a response. `Annotated[bytes, Schema]`
is JSON that a searcher has already written.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, get_args, get_type_hints

from flask import Blueprint, Response, g, request
from pydantic import BaseModel

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.schemas.tasks import Accepted
from lookalike_gateway.access import Access, needs
from lookalike_gateway.context import store


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    view: Callable[..., Any]
    group: str
    status: int
    body: type[BaseModel] | None
    parameters: type[BaseModel] | None
    answer: type[BaseModel] | None
    media: tuple[str, ...]  # of an answer that is not JSON
    takes: Mapping[str, Any] = field(default_factory=dict)  # bodies that the view reads itself


class Api:
    def __init__(self, group: str, prefix: str = "/api/v1") -> None:
        self.blueprint = Blueprint(group, __name__)
        self.operations: list[Operation] = []
        self._prefix = prefix

    def route[View: Callable[..., object]](
        self,
        line: str,
        status: int = 200,
        *,
        access: Access | None = None,
        media: tuple[str, ...] = (),
        takes: Mapping[str, Any] | None = None,
    ) -> Callable[[View], View]:
        """`line` is a method and a path. A path that starts with // is outside the prefix."""
        method, path = line.split()
        path = path[1:] if path.startswith("//") else self._prefix + path

        def register(view: View) -> View:
            hints = get_type_hints(needs(access)(view) if access else view, include_extras=True)
            returned = [hints["return"], *get_args(hints["return"])]
            operation = Operation(
                method=method,
                path=path,
                view=view,
                group=self.blueprint.name,
                status=status,
                body=hints.get("body"),
                parameters=hints.get("asked"),
                answer=next((kind for kind in returned if _is_schema(kind)), None),
                media=media,
                takes=takes or {},
            )
            self.operations.append(operation)
            self.blueprint.add_url_rule(path, view_func=_serve(operation), methods=[method])
            return view

        return register


def _is_schema(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def accepted(task_id: str) -> Accepted:
    g.task = task_id
    return Accepted(task_id=task_id)


def _serve(operation: Operation) -> Callable[..., Response]:
    @wraps(operation.view)
    def serve(**arguments: Any) -> Response:
        if "collection" in arguments:
            arguments["collection"] = store().collections.get(arguments["collection"])
        if operation.body:
            arguments["body"] = operation.body.model_validate_json(json_body())
        if operation.parameters:
            arguments["asked"] = operation.parameters.model_validate(_query_string())
        answer = operation.view(**arguments)
        if isinstance(answer, Response):
            return answer
        if answer is None:
            return Response(status=operation.status)
        text = answer if isinstance(answer, bytes) else answer.model_dump_json()
        return Response(text, operation.status, mimetype="application/json")

    return serve


def _query_string() -> dict[str, str]:
    for name, values in request.args.lists():
        if len(values) > 1:
            raise BadInput(f"The parameter {name[:80]!r} is given more than once.")
    return request.args.to_dict()


def json_body() -> bytes:
    """No body is an empty object, so a request whose fields are all optional needs none."""
    request.max_content_length = limits.MAX_JSON_BYTES
    return request.get_data() or b"{}"
