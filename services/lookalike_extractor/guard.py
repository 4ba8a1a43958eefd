"""Keeps a file that crashes or hangs its decoder from stopping everything else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.errors import UnreadableImage
from lookalike.storage.queues import MAX_ATTEMPTS, WorkQueue
from lookalike.workers.patience import patiently
from lookalike.workers.watchdog import Watchdog


class DecoderGuard:
    """An attempt counts only while a decoder runs, so outages and batch-mates cost none."""

    def __init__(self, queue: WorkQueue, watchdog: Watchdog, lanes: int) -> None:
        self._queue = queue
        self._watchdog = watchdog
        self._lanes = lanes
        self._seats = threading.Semaphore(lanes)
        self._door = threading.Lock()

    @contextmanager
    def decoding(self, member: str) -> Iterator[None]:
        attempts = self._queue.attempts(member)
        if attempts >= MAX_ATTEMPTS:
            raise UnreadableImage(f"Reading this file crashed or hung a worker {attempts} times.")
        # A last attempt runs alone, so that no file fails for a crash in another lane.
        with self._seated(self._lanes if attempts == MAX_ATTEMPTS - 1 else 1):
            patiently(lambda: self._queue.set_attempts(member, attempts + 1))
            try:
                with self._watchdog.watching():
                    yield
            finally:
                patiently(lambda: self._queue.set_attempts(member, 0))

    @contextmanager
    def _seated(self, seats: int) -> Iterator[None]:
        with self._door:
            for _ in range(seats):
                self._seats.acquire()
        try:
            yield
        finally:
            self._seats.release(seats)
