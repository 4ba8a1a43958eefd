"""Living through outages of the stores."""

import logging
import threading
import time
from collections.abc import Callable

from lookalike.errors import Unavailable

PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


def patiently[T](action: Callable[[], T]) -> T:
    """Repeat an idempotent action until the stores let it through."""
    while True:
        try:
            return action()
        except Unavailable as outage:
            log.warning("waiting for a store", extra={"cause": str(outage)})
            time.sleep(PAUSE_SECONDS)


def every(seconds: float, action: Callable[[], object]) -> None:
    """Repeat an action in a thread for as long as the process lives, whatever it raises."""

    def repeat() -> None:
        while True:
            try:
                patiently(action)
            except Exception:
                log.exception("a background step failed")
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()
