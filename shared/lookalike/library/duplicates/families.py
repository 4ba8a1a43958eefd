"""The groups among related images, from their verdicts and their records as they are now."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

from lookalike.files.formats import Format
from lookalike.library.duplicates.grouping import Group, Standing, groups_of
from lookalike.library.duplicates.paths import Paths
from lookalike.records import ImageRecord
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.duplicates import Node, Verdicts
from lookalike.verdicts import UNRELATED, Verdict

Records = Mapping[Node, ImageRecord]


@dataclass(frozen=True)
class Scope:
    """One collection, or two across which duplicates are looked for."""

    collection: Collection
    other: Collection

    @property
    def is_across(self) -> bool:
        return self.other.uid != self.collection.uid

    def holder(self, node: Node) -> Collection:
        return self.collection if node > 0 else self.other

    def paths(self, node: Node = 1) -> Paths:
        return self._paths[node < 0]

    def records(self, nodes: Iterable[Node]) -> dict[Node, ImageRecord]:
        """Those that are shown."""
        found: dict[Node, ImageRecord] = {}
        for some in batched(nodes, 4 * BATCH):
            for sign in (1, -1):
                rows = [sign * node for node in some if sign * node > 0]
                found |= {sign * row: it for row, it in self.holder(sign).records(rows).items()}
        return found

    @cached_property
    def _paths(self) -> list[Paths]:
        return [Paths.of(it) for it in (self.collection, self.other)[: 1 + self.is_across]]


def standing_of(record: ImageRecord, paths: Paths) -> Standing:
    marks = ([*mark.split(":"), ""] for mark in record.distinct_marks)
    return Standing(
        pixels=record.width * record.height,
        bytes=record.file.size,
        is_jpeg=record.media_type == Format.JPEG.value,
        has_camera_data=bool(record.facts.camera or record.facts.taken),
        is_preferred=any(map(paths.is_preferred, record.present_files)),
        marks=frozenset((dismissal, side) for dismissal, side, *_ in marks),
    )


def groups_around(
    scope: Scope,
    verdicts: Verdicts,
    nodes: Iterable[Node],
    judge: Callable[[Node, Node], Verdict] | None = None,
) -> Iterator[tuple[list[Node], list[Group[Node]], Records]]:
    """Each family of these, with its groups. Without `judge`, only stored verdicts count."""

    def stored(first: Node, second: Node) -> Verdict:
        return verdicts.of(first).get(second, UNRELATED)

    for families in batched(verdicts.families(nodes), BATCH):
        records = scope.records(node for family in families for node in family)
        for family in families:
            standings = {
                it: standing_of(records[it], scope.paths(it)) for it in family if it in records
            }
            links = [
                (one, other, verdict.kind)
                for one in family
                for other, verdict in sorted(verdicts.of(one).items())
                if verdict.kind and one < other
            ]
            groups = groups_of(standings, links, judge or stored, across=scope.is_across)
            if scope.is_across:
                groups = [it for it in groups if min(it.members) < 0 < max(it.members)]
            yield family, groups, records
