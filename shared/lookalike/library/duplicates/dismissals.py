"""The owner's word that images are not duplicates. It is kept as a mark on each of them."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from lookalike.errors import BadInput, NotFound
from lookalike.library.duplicates.families import Scope
from lookalike.library.presenting import present
from lookalike.records import ImageRecord
from lookalike.records.base import new_step, time_of
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.duplicates import Dismissal, Dismissals, Dismissed, NotDuplicates
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.duplicates import dismissal_ids, stage_regrouping

_TAKEN_OUT, _REST = "1", "2"

ByUid = Callable[[str], Collection]


def dismiss(scope: Scope, asked: NotDuplicates) -> Dismissed:
    collection, other, dismissal = scope.collection, scope.other, new_step()
    own = collection.find(asked.ids)
    other.require([image_id for image_id in asked.ids if image_id not in own])
    across = other.find(asked.ids) if scope.is_across else {}
    rest = collection.require(asked.apart_from)
    if rest and scope.is_across:
        raise BadInput("Give `apart_from` or `against`, not both.")
    if {it.row for it in rest} & {it.row for it in own.values()}:
        raise BadInput("An image cannot be set apart from itself.")
    if len({it.row for it in own.values()}) + len(across) + len(rest) < 2:
        raise BadInput("It takes two images to be no duplicates.")
    marks: dict[str, dict[int, str]] = {collection.uid: {}, other.uid: {}}
    for uid, records, side in [
        (collection.uid, own.values(), f":{_TAKEN_OUT}:{other.uid}" if across or rest else ""),
        (collection.uid, rest, f":{_REST}:{other.uid}"),
        (other.uid, across.values(), f":{_REST}:{collection.uid}" if own else ""),
    ]:
        marks[uid] |= {record.row: dismissal + side for record in records}
    holders = {it.uid: it for it in (collection, other)}.values()
    changed = sum(_mark(holder, marks[holder.uid]) for holder in holders)
    return Dismissed(images=changed, dismissal=dismissal)


def listing(collection: Collection, page: Page, by_uid: ByUid) -> Dismissals:
    """`by_uid` raises NotFound for a collection that is gone, or that the caller may not see."""
    ids = sorted(dismissal_ids(collection), key=_created, reverse=True)
    listed = []
    for dismissal in ids[page.window]:
        records = _marked(collection, dismissal)
        sides = [_parts(record, dismissal) for record in records]
        other = _other(collection, sides, by_uid)
        is_rest = [side == _REST and uid == collection.uid for side, uid in sides]
        images = [(present(it), rest) for it, rest in zip(records, is_rest, strict=True)]
        listed.append(
            Dismissal(
                id=dismissal,
                created=_created(dismissal) or None,
                images=[image for image, rest in images if not rest],
                apart_from=[image for image, rest in images if rest],
                against=other and other.name,
            )
        )
    return Dismissals(dismissals=listed, total=len(ids))


def take_back(collection: Collection, dismissal: str, by_uid: ByUid) -> Changed:
    if not (records := _marked(collection, dismissal)):
        raise NotFound(f"The collection {collection.name!r} has no dismissal {dismissal[:80]!r}.")
    other = _other(collection, [_parts(record, dismissal) for record in records], by_uid)

    def unmarked(record: ImageRecord) -> ImageRecord:
        marks = [it for it in record.distinct_marks if it.partition(":")[0] != dismissal]
        return record.but(distinct_marks=marks)

    changed = 0
    for holder in filter(None, (other, collection)):
        rows = [record.row for record in _marked(holder, dismissal)]
        changed += _update(holder, rows, unmarked)
    return Changed(images=changed)


def _mark(collection: Collection, marks: dict[int, str]) -> int:
    return _update(
        collection, marks, lambda it: it.but(distinct_marks=[*it.distinct_marks, marks[it.row]])
    )


def _update(
    collection: Collection, rows: Iterable[int], change: Callable[[ImageRecord], ImageRecord]
) -> int:
    return len(collection.update(rows, change, lambda write: stage_regrouping(collection, write)))


def _marked(collection: Collection, dismissal: str) -> list[ImageRecord]:
    [rows] = collection.rows_under([index.of_dismissal(dismissal)])
    return list(collection.records_with_hidden(rows).values())


def _parts(record: ImageRecord, dismissal: str) -> tuple[str, str]:
    """Its side, and the uid of the collection that has the other side. Both may be empty."""
    marks = ([*mark.split(":"), "", ""] for mark in record.distinct_marks)
    return next(((side, uid) for name, side, uid, *_ in marks if name == dismissal), ("", ""))


def _other(
    collection: Collection, sides: list[tuple[str, str]], by_uid: ByUid
) -> Collection | None:
    for uid in {uid for _, uid in sides} - {"", collection.uid}:
        with suppress(NotFound):
            return by_uid(uid)
    return None


def _created(dismissal: str) -> int:
    """Those of format 1 have no time."""
    return time_of(dismissal) if "-" in dismissal else 0
