"""Stored groups of duplicates, as they stand now."""

import secrets

from lookalike.library.presenting import image_fields
from lookalike.records import ImageRecord
from lookalike.schemas.base import Changed
from lookalike.schemas.duplicates import DuplicatePage, Duplicates, Group, Member
from lookalike.storage import duplicates
from lookalike.storage.collection import Collection
from lookalike.storage.duplicates import Place, StoredGroup


def current_groups(collection: Collection, other: Collection, asked: DuplicatePage) -> Duplicates:
    """Reads only as far as the page. Groups that turn out to be settled are dropped for good."""
    sides = {False: collection, True: other}
    stored = duplicates.Findings(collection, other)
    wanted = [asked.kind] if asked.kind else duplicates.KINDS
    groups: list[Group] = []
    passed = 0
    for kind in wanted:
        for batch in stored.batches(kind):
            if passed >= asked.offset + asked.k:
                break
            records = {
                (across, row): record
                for across, side in sides.items()
                for row, record in side.records(
                    row for group in batch for at, row in group.members if at == across
                ).items()
            }
            standing = {
                group.number: _standing(group, records, other != collection) for group in batch
            }
            stored.drop(kind, [number for number, places in standing.items() if not places])
            for places in filter(None, standing.values()):
                if asked.offset <= passed < asked.offset + asked.k:
                    members = [
                        Member(**image_fields(records[place]), collection=sides[place[0]].name)
                        for place in places
                    ]
                    groups.append(Group(kind=kind, images=members))
                passed += 1
    return Duplicates(found=stored.found(), groups=groups, total=sum(map(stored.count, wanted)))


def dismiss(collection: Collection, other: Collection, ids: list[str]) -> Changed:
    """Remember that no two of these images are duplicates."""
    own = collection.find(ids)
    other.require([image_id for image_id in ids if image_id not in own])
    mark = secrets.token_hex(6)

    def marked(record: ImageRecord) -> ImageRecord:
        return record.but(distinct_marks=[*record.distinct_marks, mark])

    sides = {side.uid: side for side in (collection, other)}.values()
    changed = [side.update((it.row for it in side.find(ids).values()), marked) for side in sides]
    return Changed(images=sum(map(len, changed)))


def _standing(group: StoredGroup, records: dict[Place, ImageRecord], across: bool) -> list[Place]:
    """The members that are left, with none that was marked as distinct from an earlier one."""
    places: list[Place] = []
    marks: set[str] = set()
    left = [place for place in group.members if place in records]
    # Two crops of a deleted picture may have nothing in common.
    keeper = next((place for place in left if place not in group.parts), None)
    for place in dict.fromkeys([keeper, *left] if keeper else []):
        if marks.isdisjoint(records[place].distinct_marks):
            places.append(place)
            marks.update(records[place].distinct_marks)
    return places if len({side for side, _ in places} if across else places) > 1 else []
