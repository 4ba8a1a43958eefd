"""Threads that drain a durable queue, and the sweep that recovers what dead workers held."""

import logging
import threading
from collections.abc import Callable

from lookalike.storage.queues import WorkQueue
from lookalike.workers.patience import every, patiently

log = logging.getLogger(__name__)


class Lanes:
    """`work` must be idempotent, and must finish each member in the queue itself."""

    def __init__(self, queue: WorkQueue, work: Callable[[list[str]], None], batch: int) -> None:
        self._queue = queue
        self._work = work
        self._batch = batch
        self._bells: list[threading.Event] = []
        self._held: dict[threading.Event, list[str]] = {}

    def start(self, count: int) -> None:
        for _ in range(count):
            self._bells.append(bell := threading.Event())
            threading.Thread(target=self._run, args=[bell], daemon=True).start()
        every(1, self._sweep)

    def wake(self) -> None:
        for bell in self._bells:
            bell.set()

    def _run(self, bell: threading.Event) -> None:
        while bell.wait():
            bell.clear()
            try:
                while self._work_once(bell):
                    pass
            except Exception:  # the leases lapse, and the sweep tries again
                log.exception("a batch failed")

    def _work_once(self, lane: threading.Event) -> bool:
        members = self._held[lane] = patiently(lambda: self._queue.claim(self._batch))
        try:
            if members:
                patiently(lambda: self._work(members))
        finally:
            del self._held[lane]
        return bool(members)

    def _sweep(self) -> None:
        self._queue.renew(member for held in list(self._held.values()) for member in held)
        if overdue := self._queue.requeue_overdue():
            log.warning("requeued overdue work", extra={"count": overdue})
        if self._queue.waiting():
            self.wake()
