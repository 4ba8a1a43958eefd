"""The latest answers, which hold for as long as their collection does not change."""

import threading
from collections import OrderedDict
from collections.abc import Callable

from lookalike.mirror.collection import Mirror

_KEPT = 1_024
_LONGEST = 64_000  # of a question and its answer together


class RecentAnswers:
    """A shop asks for the same product's neighbours all day, and a page for the same first page."""

    def __init__(self) -> None:
        self._answers: OrderedDict[tuple[str, str], str] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, mirror: Mirror, question: str, work_out: Callable[[], str]) -> str:
        """For a mirror that has caught up, and a question that depends on nothing else."""
        key = _version(mirror), question
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = work_out()
        if _version(mirror) == key[0] and len(question) + len(answer) <= _LONGEST:
            with self._lock:
                self._answers[key] = answer
                if len(self._answers) > _KEPT:
                    self._answers.popitem(last=False)
        return answer


def _version(mirror: Mirror) -> str:
    return repr((mirror.collection.uid, mirror.contents_version, mirror.state))
