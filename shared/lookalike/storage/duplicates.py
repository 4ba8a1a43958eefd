"""The verdicts on pairs of images, and how far the search for them has come.

Groups are not stored: they follow from the verdicts and the records as those are now.
"""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, field
from itertools import batched

from pyroaring import BitMap

from lookalike.storage import index
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.write import Write, stage_log
from lookalike.verdicts import Verdict

Node = int  # a row; across two collections, one of the other collection's is negative

_VERDICTS = "verdicts:"  # and the other collection's uid
_NOTES = "duplicate-notes"


@dataclass
class Verdicts:
    """Read as they are needed. With `afresh`, those stored are ignored, and replaced on saving."""

    collection: Collection
    other: Collection
    afresh: bool = False
    _known: dict[Node, dict[Node, Verdict]] = field(default_factory=dict)
    _unsaved: set[Node] = field(default_factory=set)

    def of(self, node: Node) -> dict[Node, Verdict]:
        """Against each image that it has been compared with, `node` being the first."""
        self._load([node])
        return self._known[node]

    def judged(self) -> list[Node]:
        """Reads them all."""
        stored = {int(node): value for node, value in self.collection.database.scan(self._key)}
        self._known = {node: _parsed(value) for node, value in stored.items()} | self._known
        return list(stored)

    def families(self, nodes: Iterable[Node]) -> list[list[Node]]:
        """All that is related to these, at whatever remove. One without relatives is left out."""
        frontier = seen = set(nodes := sorted(nodes))
        while frontier:
            self._load(frontier)
            frontier = {it for node in frontier for it in self._relatives(node)} - seen
            seen = seen | frontier
        families, placed = [], set()
        for start in (it for it in nodes if it not in placed):
            family = [start]
            placed.add(start)
            for node in family:
                family += (new := [it for it in self._relatives(node) if it not in placed])
                placed.update(new)
            families.append(sorted(family))
        return [family for family in families if len(family) > 1]

    def put(self, first: Node, second: Node, verdict: Verdict) -> None:
        if self.of(first).get(second) != verdict:
            self.of(first)[second], self.of(second)[first] = verdict, verdict.swapped()
            self._unsaved |= {first, second}

    def save(self) -> None:
        """The log names the rows, so that whoever follows it regroups them."""
        if self.afresh:
            self._unsaved.update(int(node) for node, _ in self.collection.database.scan(self._key))
        for nodes in batched(sorted(self._unsaved), BATCH):
            write = Write()
            for node in nodes:
                if entry := {other: astuple(it) for other, it in self.of(node).items()}:
                    write.do("HSET", self._key, node, json.dumps(entry, separators=(",", ":")))
                else:
                    write.do("HDEL", self._key, node)
            stage_log(self.collection, write, [node for node in nodes if node > 0])
            self.collection.commit(write)
        self._unsaved.clear()

    def _relatives(self, node: Node) -> list[Node]:
        return [other for other, verdict in self._known.get(node, {}).items() if verdict.kind]

    def _load(self, nodes: Iterable[Node]) -> None:
        for some in batched((it for it in nodes if it not in self._known), 4 * BATCH):
            read = self.collection.database.call
            found = [None] * len(some) if self.afresh else read("HMGET", self._key, *some)
            self._known |= {node: _parsed(it) for node, it in zip(some, found, strict=True)}

    @property
    def _key(self) -> str:
        return self.collection.key(_VERDICTS + self.other.uid)


def _parsed(stored: bytes | None) -> dict[Node, Verdict]:
    return {
        int(node): Verdict(kind, better, tuple(traits), is_slight)
        for node, (kind, better, traits, is_slight) in json.loads(stored or "{}").items()
    }


@dataclass(frozen=True)
class Progress:
    """`checked` are the rows that have been compared with their neighbours, as of a `position` in
    the log. With no position, as after a restore, every record must be looked at."""

    checked: BitMap
    position: int | None

    @classmethod
    def of(cls, collection: Collection) -> Progress:
        checked = collection.database.call("HGET", collection.key(_NOTES), "checked")
        position = collection.state().get("duplicates:position")
        return cls(
            BitMap.deserialize(checked) if checked else BitMap(),
            int(position) if position else None,
        )

    def save(self, collection: Collection) -> None:
        self.checked.run_optimize()
        collection.write(
            ("HSET", collection.key(_NOTES), "checked", self.checked.serialize()),
            ("HSET", collection.key("state"), "duplicates:position", self.position or ""),
        )


def changes_unchecked(collection: Collection) -> int:
    """How many images have come, gone or been set apart since a check was last asked for."""
    state = collection.state()
    return abs(_changes(state) - int(state.get("duplicates:asked", 0)))


def note_asked(collection: Collection) -> None:
    collection.write(
        ("HSET", collection.key("state"), "duplicates:asked", _changes(collection.state()))
    )


def stage_regrouping(collection: Collection, write: Write) -> None:
    """Other keepers may follow from this write, and those need verdicts of their own."""
    collection.count(write, regroupings=1)


def _changes(state: dict[str, bytes]) -> int:
    return int(state.get("turnover", 0)) + int(state.get("regroupings", 0))


def found_at(collection: Collection, other: Collection) -> int | None:
    at = collection.database.call("HGET", collection.key(_NOTES), f"found:{other.uid}")
    return int(at) if at else None


def note_found(collection: Collection, other: Collection) -> None:
    write = Write()
    write.do("HSET", collection.key(_NOTES), f"found:{other.uid}", int(time.time()))
    collection.commit(write)


def dismissal_ids(collection: Collection) -> list[str]:
    """Last first."""
    found = collection.database.call(
        "ZRANGEBYLEX", collection.key("index"), *index.span(index.DISMISSED)
    )
    terms = (entry.decode().partition(index.END)[0] for entry in reversed(found))
    return list(dict.fromkeys(term.removeprefix(index.DISMISSED) for term in terms))


def preferred_folder(collection: Collection) -> str | None:
    stored = collection.database.call("HGET", collection.key(_NOTES), "preferred")
    return stored.decode() if stored else None


def prefer_folder(collection: Collection, folder: str | None) -> None:
    write = Write()
    write.do("HSET", collection.key(_NOTES), "preferred", folder or "")
    write.do("HDEL", collection.key("state"), "duplicates:position")
    stage_regrouping(collection, write)
    stage_log(collection, write, [])
    collection.commit(write)


def forget_findings(collection: Collection, living: Callable[[], set[str]]) -> None:
    """Drop what was found against collections whose uid is no longer among the living."""
    notes = collection.key(_NOTES)
    others = {it.partition("found:")[2] for it in collection.database.hash(notes)} - {""}
    for uid in others - living():
        collection.write(
            ("UNLINK", collection.key(_VERDICTS + uid)), ("HDEL", notes, f"found:{uid}")
        )
