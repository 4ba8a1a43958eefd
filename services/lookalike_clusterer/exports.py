"""Writes tags to watched folders: as a job, and by itself to those that are kept in step."""

from contextlib import suppress

from lookalike.errors import NotFound
from lookalike.library import folder_exports
from lookalike.schemas.exchange import ExportOptions
from lookalike.storage import Store, folders
from lookalike_clusterer.job import Job


def export(job: Job, folder: str, **options: bool) -> None:
    folder_exports.run(job.collection, folder, ExportOptions(**options), job.report)


class Follower:
    """Follows the log of each collection. It starts from all records, and reads only files due."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._positions: dict[tuple[object, ...], int] = {}

    def keep_in_step(self) -> None:
        positions: dict[tuple[object, ...], int] = {}
        for collection in self._store.collections.all():
            for folder in folders.folders(collection).all().values():
                if not folder.is_kept_in_step:
                    continue
                # Any of these makes images due whose records have not changed.
                key = collection.uid, folder.id, folder.keep_in_step, folder.path, folder.offline
                changes = collection.changes_since(self._positions.get(key))
                with suppress(NotFound):
                    if changes.rows != []:
                        rows = changes.rows and sorted(set(changes.rows))
                        folder_exports.keep_in_step(collection, folder, rows)
                    positions[key] = changes.position
        self._positions = positions
