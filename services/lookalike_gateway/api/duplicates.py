from typing import Annotated

from lookalike.errors import Forbidden, NotFound
from lookalike.library.duplicates import dismissals, listing, settling
from lookalike.library.duplicates.families import Scope
from lookalike.schemas import duplicates as schemas
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.context import ask, store
from lookalike_gateway.routing import Api, accepted

api = Api("duplicates", "/api/v1/collections/<collection>")


@api.route("POST /duplicates", 202)
def find_duplicates(collection: Collection, body: schemas.FindDuplicates) -> Accepted:
    """Look for duplicates afresh, in a collection or across two

    New images are checked as they arrive without this. Nothing is deleted.
    """
    other = _scope(collection, body.against).other
    return accepted(store().submit(collection, "duplicates", against=other.uid))


@api.route("GET /duplicates")
def list_duplicates(collection: Collection, asked: schemas.DuplicatePage) -> schemas.Duplicates:
    """List the groups of duplicates"""
    return listing.groups(_scope(collection, asked.against), asked)


@api.route("GET /duplicates/folders")
def list_copied_folders(collection: Collection, asked: Page) -> schemas.CopiedFolders:
    """List the folders whose pictures are all in another folder too"""
    return listing.copied_folders(collection, asked)


@api.route("GET /duplicates/differences")
def mark_differences(
    collection: Collection, asked: schemas.ImagePair
) -> Annotated[bytes, schemas.Differences]:
    """Find where two pictures differ, at full size"""
    _scope(collection, asked.against)
    return ask("differences", collection, asked)


@api.route("GET /duplicates/plan")
def plan_settling(collection: Collection, asked: schemas.PlanPage) -> schemas.Plan:
    """Preview the settling of all identical files, or of all plain copies"""
    return listing.plan(collection, asked)


@api.route("POST /duplicates/settle")
def settle_duplicates(collection: Collection, body: schemas.Settlements) -> schemas.Settled:
    """Keep one image or file of each group, and put the spare ones in the trash

    The keeper gains their tags, rejections, names and attributes. In a writable folder, spare files
    are moved to a holding folder. Undoing the step takes all of that back.
    """
    return settling.settle(collection, body)


@api.route("PATCH /duplicates/preference")
def prefer_folder(collection: Collection, body: schemas.Preference) -> schemas.Preferred:
    """Name the folder whose files are to be kept"""
    return listing.prefer(collection, body)


@api.route("POST /duplicates/dismiss")
def dismiss_duplicates(collection: Collection, body: schemas.NotDuplicates) -> schemas.Dismissed:
    """Remember that these images are not duplicates"""
    return dismissals.dismiss(_scope(collection, body.against), body)


@api.route("GET /duplicates/dismissals")
def list_dismissals(collection: Collection, asked: Page) -> schemas.Dismissals:
    """List what has been marked as not duplicates"""
    return dismissals.listing(collection, asked, _visible)


@api.route("DELETE /duplicates/dismissals/<dismissal>")
def take_back_dismissal(collection: Collection, dismissal: str) -> Changed:
    """Let these images be duplicates again"""
    return dismissals.take_back(collection, dismissal, _visible)


def _scope(collection: Collection, name: str | None) -> Scope:
    if name is None:
        return Scope(collection, collection)
    caller().require(name)
    return Scope(collection, store().collections.get(name))


def _visible(uid: str) -> Collection:
    other = store().collections.by_uid(uid)
    try:
        caller().require(other.name)
    except Forbidden as error:
        raise NotFound(str(error)) from error
    return other
