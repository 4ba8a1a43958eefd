"""What a job is given to work with."""

import time
from dataclasses import dataclass

from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.tasks import TaskRecord
from lookalike.workers.descriptors import Descriptors


@dataclass
class Job:
    task: TaskRecord
    collection: Collection
    store: Store
    descriptors: Descriptors
    _reported: float = 0

    def report(self, finished: int, total: int) -> None:
        """Cheap enough to call for every image. Raises if the collection has been deleted."""
        self.task.state, self.task.finished, self.task.total = "running", finished, total
        if time.monotonic() - self._reported > 0.5:
            self._reported = time.monotonic()
            self.store.collections.by_uid(self.collection.uid)
            self.store.tasks.save(self.task)
