"""Takes a job from the queue to its end."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable

from lookalike.errors import LookalikeError, Unavailable
from lookalike.schemas.tasks import TaskKind
from lookalike.storage import Store
from lookalike.storage.keys import dereference
from lookalike.storage.queues import MAX_ATTEMPTS
from lookalike.storage.tasks import TaskRecord
from lookalike.workers.descriptors import Descriptors
from lookalike.workers.patience import patiently
from lookalike_clusterer import audit
from lookalike_clusterer.duplicates import find
from lookalike_clusterer.exports import export
from lookalike_clusterer.job import Job
from lookalike_clusterer.refit import extract_missing, refit
from lookalike_clusterer.suggest import embed_vocabulary, suggest

log = logging.getLogger(__name__)

_JOBS: dict[TaskKind, Callable[..., None]] = {
    "recluster": refit,
    "extract": extract_missing,
    "vocabulary": embed_vocabulary,
    "suggest": suggest,
    "duplicates": find,
    "audit": audit.run,
    "export": export,
}


class JobRunner:
    def __init__(self, store: Store, descriptors: Descriptors) -> None:
        self._store = store
        self._descriptors = descriptors
        # A collection's jobs of one kind take turns, as they write the same things.
        self._turns: defaultdict[tuple[str, TaskKind], threading.Lock] = defaultdict(threading.Lock)

    def run(self, members: list[str]) -> None:
        for member in members:
            uid, task_id = dereference(member)
            if tasks := self._store.tasks.find(uid, [task_id]):
                with self._turns[uid, tasks[0].kind]:
                    if self._store.jobs.holds(member):  # or another lane has ended it
                        self._attempt(tasks[0])
            else:  # it expired while no clusterer ran
                self._store.jobs.drop(member)

    def _attempt(self, task: TaskRecord) -> None:
        attempts = self._store.jobs.attempts(task.queued_as)
        patiently(lambda: self._store.jobs.set_attempts(task.queued_as, attempts + 1))
        if attempts < MAX_ATTEMPTS:
            task.error = patiently(lambda: self._outcome(task))
        else:
            task.error = f"Its worker died {attempts} times while running it. Is memory short?"
        if task.error:
            task.state = "failed"
        else:
            task.state, task.finished = "done", task.total
        patiently(lambda: self._store.tasks.save(task))
        self._store.broker.count(f"jobs_{task.state}")
        log.info("job ended", extra={"task": task.id, "kind": task.kind, "cause": task.error})

    def _outcome(self, task: TaskRecord) -> str | None:
        """The cause of its failure, if it fails."""
        try:
            collection = self._store.collections.by_uid(task.uid)
            job = Job(task, collection, self._store, self._descriptors)
            job.report(0, task.total)
            _JOBS[task.kind](job, **task.options)
        except Unavailable:
            raise
        except LookalikeError as error:
            return str(error)
        except Exception as error:
            log.exception("a job failed", extra={"task": task.id})
            return f"The job failed: {error!r}"
        return None
