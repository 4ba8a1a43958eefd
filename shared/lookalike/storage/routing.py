"""Which searchers should hold a collection, and which of them gets a question about it.

Every process works this out for itself from the list of live searchers, so nothing is elected.
"""

import hashlib
import random
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel


class Holder(BaseModel):
    """A searcher, as the other processes know it."""

    id: str
    seat: str  # outlasts a restart, and decides its share
    started: float = 0  # of two in one seat, the earlier is dead, though not yet forgotten
    collections: frozenset[str] = frozenset()  # the names of those that it has loaded
    is_ready: bool = False  # until then it has a share to load, but gets no question


class Route(NamedTuple):
    searcher: str | None  # by id; with None, whichever is free first
    takers: frozenset[str]  # those that can take the question from that queue


def seats_for(name: str, searchers: Sequence[Holder], count: int) -> list[str]:
    """Rendezvous hashing: when a seat comes or goes, no collection moves between the others."""

    def rank(seat: str) -> bytes:
        return hashlib.sha256(f"{seat} {name}".encode()).digest()

    return sorted({it.seat for it in searchers}, key=rank)[:count]


def route(name: str, searchers: Sequence[Holder]) -> Route:
    """To one that has the collection loaded, or else to the one that has most reason to load it."""
    seated = {it.seat: it for it in sorted(searchers, key=lambda it: it.started)}
    if not (ready := [it for it in seated.values() if it.is_ready]):
        return Route(None, frozenset(it.id for it in searchers if it.is_ready))
    able = [it.id for it in ready if name in it.collections]
    if not able:
        [seat] = seats_for(name, ready, 1)
        able = [it.id for it in ready if it.seat == seat]
    if len(able) == len(seated):  # a common queue passes a dead searcher by at once
        return Route(None, frozenset(able))
    chosen = random.choice(able)
    return Route(chosen, frozenset([chosen]))
