"""Ends a process in which a decoder hangs, as nothing else can interrupt native code."""

import faulthandler
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.workers.patience import every

_WIND_SECONDS = 1


class Watchdog:
    """One for each process: they share a timer."""

    def __init__(self, limit_seconds: float) -> None:
        self._limit_seconds = limit_seconds
        self._began: dict[int, float] = {}
        every(_WIND_SECONDS, self._wind_up)

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._began[threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self._began[threading.get_ident()]

    def _wind_up(self) -> None:
        """The timer is native, so it fires even if the decoder holds the interpreter's lock."""
        now = time.monotonic()
        earliest = min(list(self._began.values()), default=now + _WIND_SECONDS)
        left = earliest + self._limit_seconds - now
        faulthandler.dump_traceback_later(max(left + _WIND_SECONDS, 0.001), exit=True)
