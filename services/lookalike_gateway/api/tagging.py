from typing import Annotated

from pydantic import BaseModel

from lookalike.library import tags, vocabulary
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.images import Images
from lookalike.schemas.questions import Nothing, Question, RowList, Step, StepPage
from lookalike.schemas.tagging import (
    BulkAccept,
    BulkStep,
    BulkSteps,
    ReviewSize,
    SuggestionPage,
    Suggestions,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.api.vocabulary import mentions_in
from lookalike_gateway.context import ask, store
from lookalike_gateway.routing import Api, accepted

api = Api("tagging", "/api/v1/collections/<collection>")


@api.route("POST /suggestions", 202)
def suggest(collection: Collection) -> Accepted:
    """Suggest tags for every image now

    Suggestions also keep up by themselves, as images arrive and as they are tagged.
    """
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
        vocabulary.require_known([body.tag], mentions_in(collection))
    return tags.accept_in_bulk(collection, body, rows)


@api.route("GET /suggestions/steps")
def list_bulk_steps(collection: Collection) -> Annotated[bytes, BulkSteps]:
    """List the bulk steps that can be undone, newest first"""
    return ask("steps", collection, Nothing())


@api.route("GET /suggestions/steps/<step>")
def images_of_bulk_step(collection: Collection, step: str, asked: Page) -> Annotated[bytes, Images]:
    """List the images that still have tags from a bulk step"""
    return ask("images-of-step", collection, StepPage(step=step, k=asked.k, offset=asked.offset))


@api.route("DELETE /suggestions/steps/<step>")
def undo_bulk_step(collection: Collection, step: str) -> Changed:
    """Undo a bulk step

    Tags that a person has confirmed since then stay.
    """
    return tags.undo_bulk_step(collection, step, _rows("rows-of-step", collection, Step(step=step)))


def _rows(question: Question, collection: Collection, body: BaseModel) -> list[int]:
    return RowList.model_validate_json(ask(question, collection, body)).rows
