"""Threads that drain a durable queue, and the sweep that recovers what dead workers held."""

import logging
import sys
import threading
import time
from collections.abc import Callable

from lookalike.storage.queues import WorkQueue
from lookalike.workers.patience import every, patiently

log = logging.getLogger(__name__)

_GAP_SECONDS = 5  # between two sweeps, it tells of an outage
_GRACE_SECONDS = 2


class Lanes:
    """`work` must be idempotent, and must finish each member in the queue itself."""

    def __init__(
        self,
        queue: WorkQueue,
        work: Callable[[list[str]], None],
        batch: int,
        share: int = sys.maxsize,
    ) -> None:
        self._queue = queue
        self._work = work
        self._batch = batch
        self._share = share  # the most members of one collection that are worked on at once
        self._bells: list[threading.Event] = []
        self._held: dict[threading.Event, list[str]] = {}
        self._swept = self._in_touch_since = time.monotonic()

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
        members = self._held[lane] = patiently(lambda: self._queue.claim(self._batch, self._share))
        try:
            if members:
                patiently(lambda: self._work(members))
        finally:
            del self._held[lane]
        return bool(members)

    def _sweep(self) -> None:
        self._queue.renew(member for held in list(self._held.values()) for member in held)
        waiting, now = self._queue.waiting(), time.monotonic()
        if now - self._swept > _GAP_SECONDS:
            self._in_touch_since = now
        self._swept = now
        # Nobody could renew a lease during an outage, so the living get a moment to do it.
        overdue = now - self._in_touch_since >= _GRACE_SECONDS and self._queue.requeue_overdue()
        if overdue:
            log.warning("requeued overdue work", extra={"count": overdue})
        if waiting or overdue:
            self.wake()
