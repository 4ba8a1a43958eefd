from collections.abc import Sequence
from typing import Annotated

from lookalike.files.keyword_lists import Keyword
from lookalike.library import vocabulary
from lookalike.schemas.base import Changed
from lookalike.schemas.questions import Branches, Mentions, Nothing
from lookalike.schemas.tagging import (
    Declared,
    ExportedKeywords,
    KeywordList,
    Move,
    Rename,
    Synonyms,
    TagChoice,
    TagCounts,
    TagList,
    Trusts,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.context import ask, store
from lookalike_gateway.routing import Api, accepted

api = Api("vocabulary", "/api/v1/collections/<collection>")


@api.route("GET /tags")
def list_tags(collection: Collection) -> Annotated[bytes, TagCounts]:
    """List the tags and their ancestors, most used first"""
    return ask("tags", collection, Nothing())


@api.route("POST /tags", 202)
def declare_tags(collection: Collection, body: TagList) -> Accepted:
    """Declare tags that no image need have yet

    They are listed at once, and suggested from their names once the task is done.
    """
    return _declare(collection, [Keyword(tag) for tag in body.tags])


@api.route("GET /tags/list")
def export_keyword_list(collection: Collection) -> Annotated[bytes, ExportedKeywords]:
    """Get the vocabulary as a keyword list for Lightroom or darktable"""
    return ask("keyword-list", collection, Nothing())


@api.route("POST /tags/list", 202)
def import_keyword_list(collection: Collection, body: KeywordList) -> Declared:
    """Declare the tags and synonyms of a keyword list from Lightroom or darktable"""
    keywords = vocabulary.read_list(body.text)
    return Declared(task_id=_declare(collection, keywords).task_id, tags=len(keywords))


@api.route("POST /tags/synonyms")
def set_synonyms(collection: Collection, body: Synonyms) -> Changed:
    """Set a tag's synonyms"""
    return vocabulary.set_synonyms(collection, body.tag, body.synonyms, mentions_in(collection))


@api.route("POST /tags/rename")
def rename_tags(collection: Collection, body: Rename) -> Changed:
    """Rename a tag, or merge several, with all that lies below them"""
    return vocabulary.rename(collection, body.tags, body.to, mentions_in(collection))


@api.route("POST /tags/move")
def move_tags(collection: Collection, body: Move) -> Changed:
    """Move tags below another, with all that lies below them"""
    return vocabulary.move(collection, body.tags, body.under, mentions_in(collection))


@api.route("POST /tags/delete")
def delete_tags(collection: Collection, body: TagList) -> Changed:
    """Take tags and all below them off every image, and out of the vocabulary"""
    return vocabulary.delete(collection, body.tags, mentions_in(collection))


@api.route("GET /tags/trust")
def trust_in_tags(collection: Collection, asked: TagChoice) -> Annotated[bytes, Trusts]:
    """Tell how far each tag's suggestions can be trusted

    A tag is listed once suggestions have been worked out with it in the vocabulary.
    """
    return ask("trust", collection, asked)


def mentions_in(collection: Collection) -> vocabulary.Ask:
    def mentions(tags: Sequence[str]) -> Mentions:
        return Mentions.model_validate_json(ask("mentions", collection, Branches(tags=list(tags))))

    return mentions


def _declare(collection: Collection, keywords: list[Keyword]) -> Accepted:
    vocabulary.declare(collection, keywords, mentions_in(collection))
    names = [name for it in keywords for name in (it.tag, *it.synonyms)]
    return accepted(store().submit(collection, "vocabulary", tags=names))
