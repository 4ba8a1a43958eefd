from lookalike.library.duplicates import current_groups, dismiss
from lookalike.schemas.base import Changed
from lookalike.schemas.duplicates import DuplicatePage, Duplicates, FindDuplicates, NotDuplicates
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.context import store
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
    return dismiss(collection, _other(collection, body.against), body.ids)


def _other(collection: Collection, name: str | None) -> Collection:
    if name is None:
        return collection
    caller().require(name)
    return store().collections.get(name)
