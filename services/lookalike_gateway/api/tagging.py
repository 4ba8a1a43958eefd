from typing import Annotated

from pydantic import BaseModel

from lookalike.library import tags
from lookalike.schemas.base import Changed
from lookalike.schemas.images import Images
from lookalike.schemas.questions import Nothing, Question, RowList, Step
from lookalike.schemas.tagging import (
    BulkAccept,
    BulkStep,
    BulkSteps,
    Rename,
    ReviewSize,
    SuggestionPage,
    Suggestions,
    TagCounts,
    TagList,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage import vocabulary
from lookalike.storage.collection import Collection
from lookalike_gateway.context import ask, store
from lookalike_gateway.routing import Api, accepted

api = Api("tagging", "/api/v1/collections/<collection>")


@api.route("GET /tags")
def list_tags(collection: Collection) -> Annotated[bytes, TagCounts]:
    """List the tags, most used first"""
    return ask("tags", collection, Nothing())


@api.route("POST /tags", 202)
def declare_tags(collection: Collection, body: TagList) -> Accepted:
    """Declare tags that no image need have yet

    They are listed at once, and suggested from their names once the task is done.
    """
    vocabulary.redeclare(collection, add=body.tags)
    return accepted(store().submit(collection, "vocabulary", tags=body.tags))


@api.route("POST /tags/rename")
def rename_tags(collection: Collection, body: Rename) -> Changed:
    """Rename a tag, or merge several"""
    return tags.rename(collection, body.tags, body.to, _rows_mentioning(collection, body.tags))


@api.route("POST /tags/delete")
def delete_tags(collection: Collection, body: TagList) -> Changed:
    """Take tags off every image, and out of the vocabulary"""
    return tags.rename(collection, body.tags, None, _rows_mentioning(collection, body.tags))


@api.route("POST /suggestions", 202)
def suggest(collection: Collection) -> Accepted:
    """Suggest tags for every image"""
    return accepted(store().submit(collection, "suggest"))


@api.route("GET /suggestions")
def list_suggestions(
    collection: Collection, asked: SuggestionPage
) -> Annotated[bytes, Suggestions]:
    """List the open suggestions, most confident first"""
    return ask("suggestions", collection, asked)


@api.route("GET /suggestions/review")
def images_to_review(collection: Collection, asked: ReviewSize) -> Annotated[bytes, Images]:
    """List the images whose review would teach most"""
    return ask("review", collection, asked)


@api.route("POST /suggestions/steps", 201)
def accept_in_bulk(collection: Collection, body: BulkAccept) -> BulkStep:
    """Accept the suggestions at or above a confidence

    The tags are marked as accepted in bulk, and do not teach.
    """
    rows = _rows("rows-suggested", collection, body)
    if body.tag and not rows:
        tags.require_known(collection, [body.tag], _rows_mentioning(collection, [body.tag]))
    return tags.accept_in_bulk(collection, body, rows)


@api.route("GET /suggestions/steps")
def list_bulk_steps(collection: Collection) -> Annotated[bytes, BulkSteps]:
    """List the bulk steps that can be undone, newest first"""
    return ask("steps", collection, Nothing())


@api.route("DELETE /suggestions/steps/<step>")
def undo_bulk_step(collection: Collection, step: str) -> Changed:
    """Undo a bulk step

    Tags that a person has confirmed since then stay.
    """
    return tags.undo_bulk_step(collection, step, _rows("rows-of-step", collection, Step(step=step)))


def _rows_mentioning(collection: Collection, wanted: list[str]) -> list[int]:
    return _rows("rows-mentioning", collection, TagList(tags=wanted))


def _rows(question: Question, collection: Collection, body: BaseModel) -> list[int]:
    return RowList.model_validate_json(ask(question, collection, body)).rows
