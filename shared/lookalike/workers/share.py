"""A searcher's share of the collections, which changes as other searchers come and go."""

import itertools
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lookalike.storage.broker import Broker
from lookalike.storage.routing import Holder, seats_for

_RETURN_SECONDS = 4  # for the others to say again that they live, once the broker is back


class Share:
    def __init__(self, broker: Broker, own_id: str, seat: str, per_collection: int) -> None:
        self.loaded: frozenset[str] = frozenset()  # by name; told to the others at each `look`
        self._broker = broker
        self._me = Holder(id=own_id, seat=seat, started=time.time())
        self._per_collection = per_collection
        self._others: list[Holder] = []
        self._doubted_until = 0.0

    def look(self) -> None:
        """Tell the others what this searcher holds, and learn the same of them."""
        was_forgotten = self._broker.hold(self._me.model_copy(update={"collections": self.loaded}))
        others = {it.id: it for it in self._broker.searchers() if it.id != self._me.id}
        if was_forgotten and self._others:
            self._doubted_until = time.monotonic() + _RETURN_SECONDS
        if time.monotonic() < self._doubted_until:  # or the first one back would load everything
            others = {it.id: it for it in self._others} | {
                key: it for key, it in others.items() if it.is_ready
            }
        self._others = list(others.values())

    def includes(self, name: str) -> bool:
        return self._me.seat in self._seats(name)

    def is_served_elsewhere(self, name: str) -> bool:
        """Whether a question about it came here only because its sender's list was out of date."""
        return bool(self._serving(name)) and not self.includes(name)

    def is_handed_over(self, name: str) -> bool:
        """Whether all whose share it is have loaded it, so that letting go costs no answer."""
        return not self.includes(name) and self._serving(name).issuperset(self._seats(name))

    def _seats(self, name: str) -> list[str]:
        return seats_for(name, [self._me, *self._others], self._per_collection)

    def _serving(self, name: str) -> set[str]:
        return {it.seat for it in self._others if it.is_ready and name in it.collections}


@contextmanager
def free_seat(folder: Path) -> Iterator[str]:
    """The first in the folder that no live searcher has.

    A restarted searcher so gets its old share back, whose snapshots are on its disk.
    """
    with ExitStack() as held:
        seat = secrets.token_hex(8)
        for number in itertools.count(1):
            path = folder / str(number)
            try:
                held.enter_context(FileLock(path.with_suffix(".lock"), blocking=False))
                if path.exists() and (kept := path.read_text()):
                    seat = kept
                else:
                    path.write_text(seat)
            except Timeout:
                continue
            except OSError:  # a full or read-only disk: the seat lasts as long as this process
                pass
            break
        yield seat
