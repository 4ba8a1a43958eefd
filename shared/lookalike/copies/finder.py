"""Finds the copies of one picture among candidates."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
from PIL.Image import Image

from lookalike.copies.agreement import Agreement
from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.keypoints import Matrix
from lookalike.copies.match import Match
from lookalike.copies.placement import Placement
from lookalike.copies.windows import Outline

SHORTLIST = 16

_THOROUGH_RANKS = 5  # keypoints cost more than all the rest, so only the first get them
_THREADS = 2
_MAX_WINDOW_ERROR = 0.2
_COARSE, _FINE = 28, 96  # pixels a side
_MIN_EDGE_AGREEMENT = 0.6
_MIN_KINSHIP = 0.65
_MIRROR = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Comparison:
    """All that was learned about a candidate.

    `likeness` is the share of the frame whose edges agree, as in two shots of one scene;
    `kinship` is the share of their edges that agree under the best placement, such as a crop's.
    `edited` is the picture that bears the alteration. `pasted` says that the smaller picture is set
    into the larger with a visible seam, as in a border or a collage, and so was not cut from it.
    `placed` takes the query's unit square to the candidate's, if they align. `overlaid` says that
    one of them bears a caption or a logo, and `blotched` that a few spots differ in colour alone.
    """

    match: Match | None
    likeness: float = 0
    edited: Fingerprint | None = None
    pasted: bool = False
    kinship: float = 0
    placed: Matrix | None = None
    overlaid: bool = False
    blotched: bool = False


class CopyFinder:
    """Compares one picture with many. Safe to call from several threads at once."""

    def __init__(self, query: Image | Fingerprint) -> None:
        self._query = query if isinstance(query, Fingerprint) else Fingerprint.of(query)
        self._outline = Outline(self._query)

    def match(self, candidate: Fingerprint) -> Match | None:
        return self.compare(candidate).match

    def compare(self, candidate: Fingerprint, *, thorough: bool = True) -> Comparison:
        """Unless `thorough`, it skips keypoints, and with them slanted, overlapping, captioned and
        very small crops."""
        outline = Outline(candidate)
        frame = self._outline.frame_on(outline)
        whole = Placement(self._query, candidate, np.eye(3) if frame is None else frame)
        if frame is not None and (confirmed := self._confirmed(whole)):
            return confirmed
        likeness, kinship, placed = 0.0, 0.0, None
        for proposal in chain(
            self._by_windows(candidate, outline),
            [whole] if thorough or frame is not None else [],
            self._by_keypoints(candidate) if thorough else [],
        ):
            placement = proposal.aligned(_COARSE, _COARSE)
            if placement.is_same_view():
                likeness = max(likeness, placement.likeness(_COARSE))
            if (
                not placement.is_plausible()
                or placement.edge_agreement(_COARSE) < _MIN_EDGE_AGREEMENT
            ):
                continue
            width, height = np.clip(placement.shared_size(), _COARSE, _FINE).astype(int).tolist()
            placement = placement.aligned(width, height)
            if not placement.is_plausible():
                continue
            if placement.is_camera_shake():
                placed = self._placed(placement) if placed is None else placed
            elif confirmed := self._confirmed(placement):
                return confirmed
            elif (agreement := placement.edge_agreement(min(width, height))) > kinship:
                kinship, placed = agreement, self._placed(placement)
        return Comparison(None, likeness, kinship=kinship, placed=placed)

    def _placed(self, placement: Placement) -> Matrix:
        if placement.inner is self._query:
            return placement.matrix
        return np.linalg.inv(placement.matrix).astype(np.float64)

    def _by_windows(self, candidate: Fingerprint, outline: Outline) -> Iterator[Placement]:
        query = self._query
        found = [(e, Placement(query, candidate, m)) for e, m in self._outline.windows_in(outline)]
        found += [(e, Placement(candidate, query, m)) for e, m in outline.windows_in(self._outline)]
        found.sort(key=lambda pair: pair[0])
        return (placement for error, placement in found[:2] if error < _MAX_WINDOW_ERROR)

    def _by_keypoints(self, candidate: Fingerprint) -> Iterator[Placement]:
        query = self._query
        for own, flip in ((query.keypoints, np.eye(3)), (query.mirrored_keypoints, _MIRROR)):
            if (matrix := own.place_on(candidate.keypoints)) is None:
                continue
            # Many keypoints matched to one spot agree on a placement of no size at all.
            if (placement := Placement.between(query, candidate, matrix @ flip)).is_plausible():
                yield placement

    def _confirmed(self, placement: Placement) -> Comparison | None:
        agreement = Agreement.of(placement)
        if agreement is None:
            return None
        match = Match.of(self._query, placement, agreement.altered, agreement.strength)
        if match.relation == "overlap" and match.altered:
            return None  # a camera that panned while something moved looks just like this
        edited = {"inner": placement.inner, "outer": placement.outer, None: None}[agreement.edited]
        placed, pasted = self._placed(placement), not placement.is_whole() and placement.has_seam()
        return Comparison(
            match, 1, edited, pasted, 1, placed, agreement.overlaid, agreement.blotched
        )


def is_same_picture(earlier: Image, later: Image) -> bool:
    """Whether `later` is `earlier` after an edit: turned, cropped, retouched or recoloured.

    It forgives more than a search for copies does, as the two are known to be of one file.
    """
    first, second = (Fingerprint.of(picture.convert("RGB")) for picture in (earlier, later))
    comparison = CopyFinder(first).compare(second)
    return comparison.match is not None or comparison.kinship >= _MIN_KINSHIP


def find_copies(
    query: Fingerprint, shortlist: Sequence[int], load: Callable[[int], Fingerprint | None]
) -> list[tuple[int, Comparison]]:
    """Those of the rows that `screen` put first whose thumbnails match, in the shortlist's order.

    `load` is called from several threads, and gives None for an image that is gone.
    """
    finder = CopyFinder(query)

    def verify(rank: int, row: int) -> Comparison:
        candidate = load(row)
        if candidate is None:
            return Comparison(None)
        return finder.compare(candidate, thorough=rank < _THOROUGH_RANKS)

    with ThreadPoolExecutor(_THREADS) as pool:
        found = list(pool.map(verify, range(len(shortlist)), shortlist))
    return [(row, it) for row, it in zip(shortlist, found, strict=True) if it.match]
