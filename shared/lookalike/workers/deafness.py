"""Notices a worker that lives but takes no messages, as Celery's can after losing the broker."""

import threading
from collections.abc import Callable

# At one check a second, longer than the timeouts with which a lost connection is made again.
CHECKS = 15


class Deafness:
    def __init__(self, handle: Callable[..., None], waiting: Callable[[], int]) -> None:
        self._handle = handle
        self._waiting = waiting
        self._busy = threading.Lock()
        self._ignored = 0

    def handle(self, *arguments: object) -> None:
        with self._busy:
            self._ignored = 0
            self._handle(*arguments)

    def check(self) -> bool:
        """Whether messages have waited at `CHECKS` checks in a row, with this worker idle."""
        is_ignoring = self._waiting() > 0 and not self._busy.locked()
        self._ignored = self._ignored + 1 if is_ignoring else 0
        return self._ignored >= CHECKS
