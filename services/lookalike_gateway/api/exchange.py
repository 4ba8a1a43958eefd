from lookalike.library import folder_exports
from lookalike.library.exchange import Exchange, restore_hierarchy
from lookalike.schemas.base import Changed
from lookalike.schemas.exchange import (
    Agreement,
    ExchangeCursor,
    ExchangeImages,
    ExportOptions,
    LastExports,
    RestoreHierarchy,
    Sightings,
    Written,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.context import store
from lookalike_gateway.routing import Api, accepted

api = Api("exchange")


@api.route("GET /collections/<collection>/exchange")
def list_for_exchange(collection: Collection, asked: ExchangeCursor) -> ExchangeImages:
    """List each image's tags, and the keywords last exchanged with its files"""
    return Exchange(collection).page(asked.after)


@api.route("POST /collections/<collection>/exchange")
def take_in_keywords(collection: Collection, body: Sightings) -> Agreement:
    """Take in what has changed in files since the last exchange

    The answer has the tags to write to them.
    """
    return Exchange(collection).take_in(body)


@api.route("POST /collections/<collection>/exchange/written")
def note_written_keywords(collection: Collection, body: Written) -> Changed:
    """Note the keywords that have been written to files"""
    return Exchange(collection).note(body)


@api.route("POST /collections/<collection>/folders/<folder_id>/export", 202, access="owner")
def export_to_folder(collection: Collection, folder_id: str, body: ExportOptions) -> Accepted:
    """Exchange tags with the keywords in a watched folder

    The folder has to be writable, except for a dry run.
    """
    return accepted(folder_exports.request(store(), collection, folder_id, body))


@api.route("GET /collections/<collection>/exports")
def list_exports(collection: Collection) -> LastExports:
    """Tell what the service's last export to each watched folder did"""
    return folder_exports.last_exports(collection)


@api.route("POST /collections/<collection>/restore-hierarchy")
def restore_tag_hierarchy(collection: Collection, body: RestoreHierarchy) -> Changed:
    """Give flat tags the paths that their files have

    It is one step, which can be undone.
    """
    return restore_hierarchy(collection, body.dry_run)
