"""How questions share a collection in memory: in turns, stepping aside for whatever is slow.

Code that holds the turn has the mirror to itself and needs no lock. It keeps to one rule: work
that may take over a few milliseconds goes `with aside():`, or calls `give_way()` between its
steps. Both do nothing in a thread that holds no turn, so the same code serves jobs and tests.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_SLICE_SECONDS = 0.002
_CROWD = 4


class Turns:
    """A lock that serves in order of arrival. A plain one would go back to whoever let it go."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._line: deque[threading.Event] = deque()  # the first holds the turn

    @contextmanager
    def taken(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """`check` runs whenever the turn comes back, and may raise to end the work."""
        self._enter()
        token = _holder.set(_Holder(self, check, time.monotonic()))
        try:
            yield
        finally:
            _holder.reset(token)
            self._leave()

    def _enter(self) -> None:
        called = threading.Event()
        with self._guard:
            self._line.append(called)
            is_first = len(self._line) == 1
        if not is_first:
            called.wait()

    def _leave(self) -> None:
        with self._guard:
            self._line.popleft()
            if self._line:
                self._line[0].set()


@dataclass
class _Holder:
    turns: Turns
    check: Callable[[], None]
    since: float


_holder: ContextVar[_Holder | None] = ContextVar("holder", default=None)


@contextmanager
def aside() -> Iterator[None]:
    """Let others have the mirror meanwhile.

    Inside, touch only Redis, models and values of your own: no catalog, index or annotator.
    Afterwards, rows may have come and gone.
    """
    if (holder := _holder.get()) is None:
        yield
        return
    token = _holder.set(None)
    holder.turns._leave()
    try:
        yield
    finally:
        holder.turns._enter()
        holder.since = time.monotonic()
        _holder.reset(token)
    holder.check()


def give_way() -> None:
    """Go to the back of the line, if this turn has been long. Cheap enough for every step."""
    if (holder := _holder.get()) and time.monotonic() - holder.since > _SLICE_SECONDS:
        with aside():
            pass


class Together[Asked, Found]:
    """Work that costs less in a batch, and whose results do not depend on the batch.

    When many wait for the turn, each leaves its item here and goes to the back of the line. The
    first to come back does them all.
    """

    def __init__(self, work: Callable[[list[Asked]], list[Found]]) -> None:
        self._work = work
        self._left: list[tuple[Asked, list[Found]]] = []

    def __call__(self, item: Asked) -> Found:
        """May step `aside`."""
        holder, found = _holder.get(), list[Found]()
        if holder and len(holder.turns._line) >= _CROWD:
            self._left.append((item, found))
            with aside():
                pass
            if not found:
                batch, self._left = self._left, []
                results = self._work([it for it, _ in batch]) if batch else []
                for (_, place), result in zip(batch, results, strict=True):
                    place.append(result)
        # Still none if another took it along, and has failed or is aside.
        return found[0] if found else self._work([item])[0]
