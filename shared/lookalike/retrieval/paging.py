"""Pages of an approximate search that neither repeat nor skip.

A deeper approximate search may find something that a shallow one missed, which would shift every
later page. So the ranking is laid down in stages of fixed depths, whatever page is asked for, and
a stage only appends to the stages before it.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from lookalike.arrays import Floats, Mask, Rows

Hit = tuple[int, float]  # (row, distance)
Search = Callable[[int, Mask | None], tuple[Rows, Floats]]  # (depth, allowed) -> nearest first

FIRST_DEPTH = 32
_DEEP = 2_048


@dataclass(frozen=True)
class Grouping:
    """One hit for each group. A row whose `group_of` is None stands alone."""

    group_of: Callable[[int], object | None]
    # Given a row, the rows of its group, which later stages then leave out. Without this, a group
    # of a million images would have to be walked through.
    mates_of: Callable[[int], Rows] | None = None


def page(hits: Iterator[Hit], offset: int, k: int) -> list[Hit]:
    return sorted(islice(hits, offset, offset + k), key=lambda hit: (hit[1], hit[0]))


def ranking(
    search: Search,
    allowed: Mask | None,
    leave_out: Collection[int] = (),
    grouping: Grouping | None = None,
) -> Iterator[Hit]:
    """Every allowed row once, nearest first within a stage. `mates_of` needs an `allowed`."""
    seen_rows, seen_groups = set(leave_out), set[object]()
    mates_of = grouping.mates_of if grouping else None
    depth = FIRST_DEPTH
    while True:
        rows, distances = search(depth, allowed)
        stage = []
        for row, distance in zip(rows.tolist(), distances.tolist(), strict=True):
            group = grouping.group_of(row) if grouping else None
            if row not in seen_rows and group not in seen_groups:
                seen_rows.add(row)
                if group is not None:
                    seen_groups.add(group)
                stage.append(row)
                yield row, distance
        if len(rows) < depth:
            return
        if mates_of and allowed is not None:
            allowed = allowed.copy()
            for spent in (rows, *map(mates_of, stage)):
                allowed[spent] = False
            depth = min(4 * depth, _DEEP)
        else:
            depth *= 4 if depth < _DEEP else 2
