"""Finds the copies of one picture among candidates."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL.Image import Image

from lookalike.retrieval.copies.agreement import Cells
from lookalike.retrieval.copies.fingerprint import Fingerprint
from lookalike.retrieval.copies.match import Match
from lookalike.retrieval.copies.placement import Placement
from lookalike.retrieval.copies.windows import Outline

SHORTLIST = 50


class CopyFinder:
    def __init__(self, query: Image | Fingerprint) -> None:
        self._query = query if isinstance(query, Fingerprint) else Fingerprint.of(query)
        self._outline = Outline(self._query)

    def match(self, candidate: Fingerprint) -> Match | None:
        for placement in self._placements(candidate):
            cells = Cells.of(placement)
            energy = cells.energy.sum(axis=(0, 1))
            agreeing = (energy - 2 * cells.product.sum(axis=0) < 0.1 * energy + 2).mean()
            if agreeing > 0.7 and abs(cells.colour[0] - cells.colour[1]).mean() < 12:
                return Match.of(self._query, placement, bool(agreeing < 0.97), float(agreeing))
        return None

    def _placements(self, candidate: Fingerprint) -> Iterator[Placement]:
        query, outline = self._query, Outline(candidate)
        for matrix in self._outline.frames_on(outline):
            yield Placement(query, candidate, matrix)
        windows = [
            (e, Placement(query, candidate, m)) for e, m in self._outline.windows_in(outline)
        ]
        windows += [
            (e, Placement(candidate, query, m)) for e, m in outline.windows_in(self._outline)
        ]
        for error, placement in windows:
            if error < 0.15:
                placement, agreement = placement.aligned(32, 32)
                if agreement > 0.85 and placement.is_plausible():
                    yield placement


def find_copies(
    query: Image, shortlist: Sequence[int], load: Callable[[int], Fingerprint | None]
) -> list[tuple[int, Match]]:
    """The copies among the rows nearest by descriptor. `load` is called from several threads."""
    finder = CopyFinder(query)

    def verify(row: int) -> Match | None:
        candidate = load(row)
        return finder.match(candidate) if candidate else None

    with ThreadPoolExecutor(2) as pool:
        matches = list(pool.map(verify, shortlist))
    return [(row, match) for row, match in zip(shortlist, matches, strict=True) if match]
