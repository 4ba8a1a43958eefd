from lookalike.library import collections, erasing, filtered, folders, steps, trash, vocabulary
from lookalike.library.presenting import present
from lookalike.maintenance import daily
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.collections import CollectionInfo
from lookalike.schemas.images import Image
from lookalike.schemas.trash import (
    Deletion,
    Restoration,
    RestoreCollection,
    Steps,
    Trash,
    TrashedCollections,
)
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.api.search import passing
from lookalike_gateway.api.tagging import undo_bulk_step
from lookalike_gateway.context import gateway, store
from lookalike_gateway.routing import Api

api = Api("trash")


@api.route("POST /collections/<collection>/delete")
def delete_images(collection: Collection, body: Deletion) -> Changed:
    """Put images or single files in the trash

    What the collection lacks is passed over. No file in a watched folder is touched.
    """
    if body.lets_all_pass:
        return trash.delete(collection, body)
    return filtered.delete(collection, body, passing(collection, body))


@api.route("DELETE /collections/<collection>/images/<image_id>")
def delete_image(collection: Collection, image_id: str) -> Image:
    """Put an image in the trash

    The answer is what it was.
    """
    [record] = collection.require([image_id])
    trash.delete_rows(collection, [record.row])
    return present(record)


@api.route("GET /collections/<collection>/trash")
def list_trash(collection: Collection, asked: Page) -> Trash:
    """List what has been deleted in the last 30 days"""
    images, total = trash.listing(collection, asked)
    return Trash(
        images=images,
        total=total,
        tags=steps.listing(collection, Page(), vocabulary.DELETION).steps,
    )


@api.route("POST /collections/<collection>/trash/restore")
def restore_images(collection: Collection, body: Restoration) -> Changed:
    """Bring images back from the trash"""
    return trash.restore(collection, body.ids)


@api.route("DELETE /collections/<collection>/trash")
def empty_trash(collection: Collection) -> Changed:
    """Erase what is in the trash

    This cannot be undone, and no earlier step can be undone after it.
    """
    erased = erasing.empty_trash(collection)
    daily.forget_erased(store(), gateway().settings)
    return erased


@api.route("GET /collections/<collection>/steps")
def list_steps(collection: Collection, asked: Page) -> Steps:
    """List the steps that can be undone, newest first"""
    return steps.listing(collection, asked)


@api.route("DELETE /collections/<collection>/steps/<step>")
def undo_step(collection: Collection, step: str) -> Changed:
    """Undo a step

    What has been changed again since then is left as it is.
    """
    changed = steps.undo(collection, step) or undo_bulk_step(collection, step)
    folders.scan_returned(store(), collection)
    return changed


@api.route("GET /trash")
def list_trashed_collections() -> TrashedCollections:
    """List the collections in the trash"""
    caller().require_all_collections()
    return TrashedCollections(collections=collections.in_trash(store()))


@api.route("POST /trash/<trash_id>/restore")
def restore_collection(trash_id: str, body: RestoreCollection) -> CollectionInfo:
    """Bring a collection back from the trash, with its keys"""
    caller().require_all_collections()
    return collections.describe_collection(collections.restore(store(), trash_id, body.name))


@api.route("DELETE /trash/<trash_id>", 204)
def erase_collection(trash_id: str) -> None:
    """Erase a collection that is in the trash

    This cannot be undone.
    """
    caller().require_all_collections()
    collections.require_trashed(store(), trash_id)
    erasing.erase_collections(store(), [trash_id])
    daily.forget_erased(store(), gateway().settings)
