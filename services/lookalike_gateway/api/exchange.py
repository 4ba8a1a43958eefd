from lookalike.library.exchange import Exchange, restore_hierarchy
from lookalike.schemas.base import Changed
from lookalike.schemas.exchange import (
    Agreement,
    ExchangeCursor,
    ExchangeImages,
    RestoreHierarchy,
    Sightings,
    Written,
)
from lookalike.storage.collection import Collection
from lookalike_gateway.routing import Api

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


@api.route("POST /collections/<collection>/restore-hierarchy")
def restore_tag_hierarchy(collection: Collection, body: RestoreHierarchy) -> Changed:
    """Give flat tags the paths that their files have

    It is one step, which can be undone.
    """
    return restore_hierarchy(collection, body.dry_run)
