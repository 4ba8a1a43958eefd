"""Work that nobody has to ask for."""

from contextlib import suppress

from lookalike.errors import NotFound
from lookalike.library.tags import forget_unused
from lookalike.storage import Store
from lookalike.storage.collection import Counts
from lookalike.storage.duplicates import forget_findings
from lookalike.storage.lineup import Lineup, lacks_vectors
from lookalike.storage.vectors import Refit, Vectors
from lookalike.workers.descriptors import Descriptors
from lookalike_clusterer.refit import change_over


def refit_is_due(counts: Counts, last: Refit) -> bool:
    """After a fifth has changed; during an import, only each time that the collection doubles."""
    changed = counts.turnover - last.turnover
    return changed > (max(last.images, 1_000) if counts.pending else last.images / 5)


def refits(store: Store, descriptors: Descriptors) -> None:
    for collection in store.collections.all():
        with suppress(NotFound):
            last, counts = Refit.last(collection), collection.counts()
            # A descriptor that was added or upgraded since, once it has all its vectors.
            unclustered = last.version and any(
                not vectors.has_clustering() and vectors.count() >= counts.described
                for vectors in (Vectors(collection, spec) for spec in descriptors.of(collection))
            )
            if counts.images and (unclustered or refit_is_due(counts, last)):
                store.submit_once(collection, "recluster", periodic=True)


def extractions(store: Store, offered: list[str]) -> None:
    for collection in store.collections.all():
        with suppress(NotFound):
            if lacks_vectors(collection, offered):
                store.submit_once(collection, "extract")


def changeovers(store: Store) -> None:
    for collection in store.collections.all():
        with suppress(NotFound):
            change_over(collection)


def stalled_changeovers(store: Store) -> None:
    """An image that was being extracted as a change-over began has only the former vectors."""
    for collection in store.collections.all():
        with suppress(NotFound):
            if Lineup.of(collection).incoming and not store.extraction.depth():
                store.submit_once(collection, "extract")


def tidy(store: Store) -> None:
    """Drop what was derived for tags and collections that are gone."""
    for collection in store.collections.all():
        with suppress(NotFound):
            forget_findings(collection, lambda: {it.uid for it in store.collections.all()})
            forget_unused(collection)
