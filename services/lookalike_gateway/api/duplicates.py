import secrets

from lookalike.records import ImageRecord
from lookalike.schemas.base import Changed
from lookalike.schemas.duplicates import DuplicatePage, Duplicates, FindDuplicates, NotDuplicates
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.context import store
from lookalike_gateway.duplicate_groups import current_groups
from lookalike_gateway.routing import Api, accepted

api = Api("duplicates", "/api/v1/collections/<collection>")


@api.route("POST /duplicates", 202)
def find_duplicates(collection: Collection, body: FindDuplicates) -> Accepted:
    """Find the duplicates in a collection, or across two

    Nothing is deleted.
    """
    other = _other(collection, body.against)
    return accepted(store().submit(collection, "duplicates", against=other.uid))


@api.route("GET /duplicates")
def list_duplicates(collection: Collection, asked: DuplicatePage) -> Duplicates:
    """List the groups that were found last

    Images that have since been deleted, or marked as no duplicates, are left out.
    """
    return current_groups(collection, _other(collection, asked.against), asked)


@api.route("POST /duplicates/dismiss")
def dismiss_duplicates(collection: Collection, body: NotDuplicates) -> Changed:
    """Remember that no two of these images are duplicates"""
    other = _other(collection, body.against)
    own = collection.find(body.ids)
    other.require([image_id for image_id in body.ids if image_id not in own])
    mark = secrets.token_hex(6)

    def marked(record: ImageRecord) -> ImageRecord:
        return record.but(distinct_marks=[*record.distinct_marks, mark])

    sides = {side.uid: side for side in (collection, other)}.values()
    changed = [side.update(filter(None, side.rows_of(body.ids)), marked) for side in sides]
    return Changed(images=sum(map(len, changed)))


def _other(collection: Collection, name: str | None) -> Collection:
    if name is None:
        return collection
    caller().require(name)
    return store().collections.get(name)
