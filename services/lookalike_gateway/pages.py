"""The pages of the web app: one shell that scripts fill from the API, and a plain upload form."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from flask import Blueprint, redirect, render_template, request, session, url_for
from pydantic import ValidationError
from werkzeug.wrappers import Response

from lookalike import limits
from lookalike.errors import BadInput, Forbidden, LookalikeError, NotFound, TooLarge, Unavailable
from lookalike.library.collections import describe_collection
from lookalike.schemas.base import explain
from lookalike.schemas.images import ManifestEntry
from lookalike.storage.collection import Collection
from lookalike.storage.collections import DEFAULT
from lookalike.storage.lineup import Lineup
from lookalike_gateway import uploads
from lookalike_gateway.access import caller
from lookalike_gateway.api.tasks import get_task
from lookalike_gateway.context import store

blueprint = Blueprint("pages", __name__)

_STATIC = Path(__file__).with_name("static")


@dataclass(frozen=True)
class Page:
    """Drawn by static/js/pages/NAME.js into templates/pages/NAME.html."""

    name: str
    path: str
    label: str
    icon: str
    place: Literal["bar", "more", "elsewhere"] = "more"  # a phone shows `more` on request
    owner_only: bool = False


PAGES = [
    Page("search", "/", "Library", "image", "bar"),
    Page("explore", "/explore", "Explore", "explore", "bar"),
    Page("review", "/review", "Review", "review", "bar"),
    Page("duplicates", "/duplicates", "Duplicates", "copies", "bar"),
    Page("audit", "/audit", "Audit", "warning"),
    Page("vocabulary", "/vocabulary", "Vocabulary", "tag"),
    Page("import", "/import", "Import", "upload", "elsewhere"),
    Page("folders", "/folders", "Folders", "folder"),
    Page("export", "/export", "Export", "download"),
    Page("trash", "/trash", "Trash", "trash"),
    Page("status", "/status", "Status", "pulse"),
    Page("keys", "/keys", "Keys", "key", owner_only=True),
    Page("docs", "/docs", "API", "code"),
]


def shell() -> str:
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
        pages=PAGES,
        modules=_static("js/**/*.js"),
        stylesheets=_static("css/*.css"),
        context=_context(collection),
    )


for page in PAGES:
    blueprint.add_url_rule(page.path, view_func=shell)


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


@cache
def _static(pattern: str) -> list[str]:
    return sorted(path.relative_to(_STATIC).as_posix() for path in _STATIC.glob(pattern))


def _collection(fallback: str | None = None) -> Collection:
    name = request.args.get("c") or fallback or caller().collection or DEFAULT
    caller().require(name)
    return store().collections.get(name)


def _context(collection: Collection) -> dict[str, Any]:
    """What the scripts know before their first request."""
    serving = Lineup.of(collection).serving  # during a change-over, the former ones lead
    names = [spec.name for spec in serving] or collection.descriptors
    return {
        "collection": describe_collection(collection).model_dump() | {"descriptors": names},
        "pages": {page.path: page.name for page in PAGES},
        "isOwner": caller().owner,
        "wordsDescriptor": next((spec.name for spec in serving if spec.reads_text), None),
        "mayWrite": not caller().read_only,
        "seesAll": caller().collection is None,
        "limits": {
            "fileBytes": limits.MAX_FILE_BYTES,
            "pageSize": limits.MAX_PAGE_SIZE,
            "searchOffset": limits.MAX_SEARCH_OFFSET,
            "tagLength": limits.MAX_TAG_LENGTH,
        },
    }
