"""When suggestions are to be worked out without anyone asking."""

import time

from pyroaring import BitMap

from lookalike.mirror.collection import Mirror

_OUTDATING_SHARE = 0.1  # of the tags given and rejected
_REST = 4  # times as long as the last run took
_TAGGING_PATIENCE = 6  # someone who is reviewing should not see the list reordered
_WORTH_A_RUN = 200  # images, while more are still to come
_RETRY_SECONDS = 600


def waiting(mirror: Mirror) -> BitMap:
    """The images whose suggestions have not been worked out."""
    return mirror.catalog.ready - mirror.suggested_rows


def is_outdated(mirror: Mirror) -> bool:
    """Whether so much has been taught since that all images should have another turn."""
    run = mirror.last_run
    is_taught = abs(mirror.catalog.lessons - run.lessons) > _OUTDATING_SHARE * run.lessons
    return is_taught or mirror.vocabulary.digest != run.vocabulary


class Upkeep:
    """Watches one mirror. A run is due after `quiet_seconds` without a change; with 0, never."""

    def __init__(self, quiet_seconds: float) -> None:
        self._quiet_seconds = quiet_seconds
        self._seen: object = None
        self._since = self._not_before = 0.0

    def is_due(self, mirror: Mirror) -> bool:
        if not self._quiet_seconds:
            return False
        run, now = mirror.last_run, time.time()
        seen = (len(mirror.catalog.ready), mirror.catalog.lessons, mirror.vocabulary.digest, run)
        if seen != self._seen:
            self._seen, self._since, self._not_before = seen, now, run.ended + _REST * run.seconds
        if not (mirror.vocabulary.keys and mirror.catalog.ready) or now < self._not_before:
            return False
        quiet, new = (now - self._since) / self._quiet_seconds, len(waiting(mirror))
        is_a_heap = new > max(_WORTH_A_RUN, len(mirror.suggested_rows) / 4)
        is_due = (
            (new > 0 and quiet >= 1)
            or is_a_heap
            or (quiet >= _TAGGING_PATIENCE and is_outdated(mirror))
        )
        if is_due:  # a run that fails changes nothing, and is not to be repeated at once
            self._not_before = now + _RETRY_SECONDS
        return is_due
