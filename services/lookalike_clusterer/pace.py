"""How fast the two passes over a folder go, from which the time left is told."""

import time

from lookalike.library.folder_status import work_left
from lookalike.records import FolderRecord
from lookalike.storage import folders
from lookalike.storage.collection import Collection
from lookalike.storage.write import Write

_SAMPLE_SECONDS = 3
_WEIGHT = 0.3  # of the newest sample


class Pace:
    def __init__(self) -> None:
        self._sampled = 0.0
        self._left = (0, 0)

    def measure(self, collection: Collection, folder: FolderRecord) -> None:
        if (seconds := time.monotonic() - self._sampled) < _SAMPLE_SECONDS:
            return
        before, self._left = self._left, work_left(collection, folder)
        self._sampled += seconds
        running = 0 if before[0] else 1  # the second pass has the cores only after the first
        if self._left[running] and (done := before[running] - self._left[running]) > 0:
            folder = folders.require_folder(collection, folder.id, write := Write())
            paces, pace = list(folder.paces), done / seconds
            paces[running] = _WEIGHT * pace + (1 - _WEIGHT) * (paces[running] or pace)
            folders.folders(collection).put(write, folder.id, folder.but(paces=paces))
            collection.commit(write)
