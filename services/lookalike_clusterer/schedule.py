"""Work that nobody has to ask for."""

from contextlib import suppress

from lookalike.errors import NotFound
from lookalike.storage import Store
from lookalike.storage.collection import Counts
from lookalike.storage.vectors import Refit, Vectors
from lookalike.workers.descriptors import Descriptors


def refit_is_due(counts: Counts, last: Refit) -> bool:
    """After a fifth has changed; during an import, only each time that the collection doubles."""
    changed = counts.turnover - last.turnover
    return changed > (max(last.images, 1_000) if counts.pending else last.images / 5)


def refits(store: Store) -> None:
    for collection in store.collections.all():
        with suppress(NotFound):
            last, counts = Refit.last(collection), collection.counts()
            if counts.images and refit_is_due(counts, last):
                store.submit_once(collection, "recluster", periodic=True)


def extractions(store: Store, descriptors: Descriptors) -> None:
    """When an upgrade changes a descriptor, its vectors are missing under the new identity."""
    for collection in store.collections.all():
        with suppress(NotFound):
            images = collection.counts().images
            if any(
                Vectors(collection, spec).count() < images for spec in descriptors.of(collection)
            ):
                store.submit_once(collection, "extract")


def empty_trash(store: Store) -> None:
    while store.trash.empty():
        pass
