"""Keeps a file that crashes or hangs its decoder from stopping everything else."""

import faulthandler
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from lookalike.errors import UnreadableImage
from lookalike.storage.queues import MAX_ATTEMPTS, WorkQueue
from lookalike.workers.patience import patiently


class DecoderGuard:
    """An attempt counts only while a decoder runs, so outages and batch-mates cost none."""

    def __init__(self, queue: WorkQueue, limit_seconds: float) -> None:
        self._queue = queue
        self._limit_seconds = limit_seconds
        self._began: dict[int, float] = {}
        self._suspect_turn = threading.Lock()

    @contextmanager
    def decoding(self, member: str) -> Iterator[None]:
        attempts = self._queue.attempts(member)
        if attempts >= MAX_ATTEMPTS:
            raise UnreadableImage(f"Reading this file crashed or hung a worker {attempts} times.")
        # Suspects take turns, so that one that was only a bystander is not blamed again.
        with self._suspect_turn if attempts else nullcontext():
            patiently(lambda: self._queue.set_attempts(member, attempts + 1))
            self._began[threading.get_ident()] = time.monotonic()
            try:
                yield
            finally:
                del self._began[threading.get_ident()]
                patiently(lambda: self._queue.set_attempts(member, 0))

    def wind_up(self) -> None:
        """Set the timer that ends this process. It is native, so a hung decoder cannot stop it."""
        now = time.monotonic()
        left = min(list(self._began.values()), default=now) + self._limit_seconds - now
        faulthandler.dump_traceback_later(max(left, 0.001), exit=True)
