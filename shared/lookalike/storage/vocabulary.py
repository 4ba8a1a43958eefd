"""Tags that the owner has declared, whether or not any image has them."""

from collections.abc import Iterable, Mapping

from lookalike.files.keyword_lists import Keyword
from lookalike.records.base import Record
from lookalike.storage.collection import Collection
from lookalike.storage.table import Table
from lookalike.storage.write import Write, stage_log
from lookalike.tags import tag_key

COUNTER = "vocabulary"  # in the collection's state

Fields = dict[str, dict[str, str | None]]  # {part: {key: value, or None for none}}


class _Details(Record, frozen=True):
    synonyms: tuple[str, ...] = ()
    is_category: bool = False


def declared(collection: Collection) -> dict[str, Keyword]:
    """By key."""
    details, found = Table(collection, "details", _Details).all(), {}
    for key, spelling in collection.database.hash(collection.key("declared")).items():
        more = details.get(key) or _Details()
        found[key] = Keyword(spelling.decode(), list(more.synonyms), more.is_category)
    return found


def watch(collection: Collection, write: Write) -> dict[str, Keyword]:
    """As `declared`. The write fails if the vocabulary changes."""
    write.expect_field(collection.key("state"), COUNTER, collection.state().get(COUNTER))
    return declared(collection)


def fields_of(keywords: Mapping[str, Keyword], keys: Iterable[str]) -> Fields:
    """How these keys are stored, for a step to keep."""
    fields: Fields = {"declared": {}, "details": {}}
    for key in keys:
        it = keywords.get(key)
        details = it and _Details(synonyms=tuple(it.synonyms), is_category=it.is_category)
        fields["declared"][key] = it.tag if it else None
        fields["details"][key] = details.as_stored() if details and details != _Details() else None
    return fields


def stage(
    collection: Collection, write: Write, *, add: Iterable[Keyword] = (), remove: Iterable[str] = ()
) -> None:
    added = {tag_key(it.tag): it for it in add}
    for part, fields in fields_of(added, [*map(tag_key, remove), *added]).items():
        for key, value in fields.items():
            command = ("HDEL", collection.key(part), key)
            write.do(*(command if value is None else ("HSET", *command[1:], value)))
    stage_change(collection, write)


def stage_change(collection: Collection, write: Write) -> None:
    """Have searchers and pages read the vocabulary again."""
    collection.count(write, **{COUNTER: 1})
    stage_log(collection, write, [])
