"""The pages of the web app: one shell that scripts fill from the API, and a plain upload form."""

from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request, session, url_for
from pydantic import ValidationError
from werkzeug.wrappers import Response

from lookalike import limits
from lookalike.descriptors import SPECS
from lookalike.errors import BadInput, Forbidden, LookalikeError, NotFound, TooLarge, Unavailable
from lookalike.files.formats import IMAGE_EXTENSIONS
from lookalike.schemas.base import explain
from lookalike.schemas.images import ManifestEntry
from lookalike.storage.collection import Collection
from lookalike.storage.collections import DEFAULT
from lookalike_gateway import uploads
from lookalike_gateway.access import caller
from lookalike_gateway.api.tasks import get_task
from lookalike_gateway.context import store
from lookalike_gateway.health import describe_collection

blueprint = Blueprint("pages", __name__)

_STATIC = Path(__file__).with_name("static")
_MODULES = sorted(path.relative_to(_STATIC).as_posix() for path in _STATIC.glob("js/**/*.js"))


@blueprint.get("/")
@blueprint.get("/<any(explore, review, vocabulary, duplicates, import, status, docs):page>")
def shell(page: str = "") -> str:
    visible = [it for it in store().collections.all() if caller().may_see(it.name)]
    names = [it.name for it in visible]
    collection = _collection(session["collection"] if session.get("collection") in names else None)
    if session.get("collection") != collection.name:
        session["collection"] = collection.name
    return render_template(
        "app.html",
        collection=collection.name,
        collections=names,
        asking=caller(),
        modules=_MODULES,
        context=_context(collection),
    )


@blueprint.post("/import")
def upload() -> Response:
    collection, files = _collection(), uploads.received_files()
    typed = request.form.get("tags", "")
    try:
        entry = ManifestEntry(
            tags=[tag for tag in typed.split(";" if ";" in typed else ",") if tag.strip()]
        )
    except ValidationError as error:
        raise BadInput(explain(error)) from error
    task_id = uploads.accept(collection, files, [entry] * len(files))
    return redirect(url_for(".outcome", task_id=task_id), 303)


@blueprint.get("/import/<task_id>")
def outcome(task_id: str) -> str:
    return render_template("outcome.html", task=get_task(task_id))


def explain_failure(error: LookalikeError) -> tuple[str, int]:
    return render_template("failure.html", cause=error), error.status


# Not their base class, which would keep `Unauthorized` from the sign-in page.
for failure in (BadInput, Forbidden, NotFound, TooLarge, Unavailable):
    blueprint.register_error_handler(failure, explain_failure)


def _collection(fallback: str | None = None) -> Collection:
    name = request.args.get("c") or fallback or caller().collection or DEFAULT
    caller().require(name)
    return store().collections.get(name)


def _context(collection: Collection) -> dict[str, Any]:
    """What the scripts know before their first request."""
    reading = [name for name, spec in SPECS.items() if spec.reads_text]
    return {
        "collection": describe_collection(collection).model_dump(),
        "wordsDescriptor": next((it for it in collection.descriptors if it in reading), None),
        "mayWrite": not caller().read_only,
        "imageExtensions": sorted(IMAGE_EXTENSIONS),
        "limits": {
            "fileBytes": limits.MAX_FILE_BYTES,
            "pageSize": limits.MAX_PAGE_SIZE,
            "searchOffset": limits.MAX_SEARCH_OFFSET,
            "tagLength": limits.MAX_TAG_LENGTH,
        },
    }
