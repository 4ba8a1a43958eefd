"""How two images are related: thumbnails say where to look, and the files themselves decide."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from lookalike.copies.detail import SAME_SIZE, Advantage, advantage, rounding_of
from lookalike.copies.differences import Differences, at_common_sharpness
from lookalike.copies.exposures import Light, have_own_noise, is_retoned_from
from lookalike.copies.finder import Comparison, CopyFinder
from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.original import Original
from lookalike.copies.superposed import Superposed
from lookalike.errors import LookalikeError, Unavailable
from lookalike.files.formats import Format
from lookalike.verdicts import UNRELATED, Trait, Verdict

CLOSE = 0.6  # a relative distance that stands out from the neighbourhood
FULL_SIDE = 2_400  # so that a file of up to 30 megapixels is not reduced

_SEARCH_PAGE_SIDE, _SEARCH_PHOTO_SIDE = 1_400, 580
_SEARCH_LEEWAY = 1.3  # a search deletes nothing, and its queries are hard-used
_SAME_EDGES = 0.975
_SURE_LIKENESS = 0.5
_CLOSE_LIKENESS = 0.35
_FRAMED_AREA = 0.55  # a picture pasted into more than about twice its area is part of a collage
_MOST_TRIMMED = 0.4  # of the area
_MARK = 0.07  # of the longer side; anything shorter may be one changed digit or word
_WORD = 4  # blocks
_ONE_SIDED = 1.6  # edges with a mark over edges without
_OTHER_EXPOSURE = Verdict("similar", traits=("exposure",))


@dataclass(frozen=True, eq=False)
class Candidate:
    """`original(side)` reads the file, as `Original.read` does."""

    fingerprint: Fingerprint
    original: Callable[[int], Original]
    taken: str | None = None
    is_raw: bool = False

    @cached_property
    def finder(self) -> CopyFinder:
        return CopyFinder(self.fingerprint)


def judge(
    first: Candidate, second: Candidate, relative_distance: float = 0, side: int = FULL_SIDE
) -> Verdict:
    """`relative_distance` is their distance over that of an ordinary neighbour, which means the
    same for every descriptor. A close pair is searched harder, and needs less to be similar."""
    close = relative_distance <= CLOSE
    comparison = first.finder.compare(second.fingerprint, thorough=close)
    if comparison.match:
        return examine(first, second, comparison, side)
    # Thumbnails with little detail match only in equal colours, which a grey version has not.
    coloured = _only([not it.fingerprint.is_grey for it in (first, second)])
    if comparison.kinship > _SAME_EDGES and coloured is not None:
        return Verdict("versions", coloured, ("grey",))
    if comparison.likeness < (_CLOSE_LIKENESS if close else _SURE_LIKENESS):
        return UNRELATED
    if first.is_raw != second.is_raw and first.taken and first.taken == second.taken:
        return Verdict("versions", int(second.is_raw), ("developed",))
    # Pages of one layout look alike whatever they say.
    return Verdict(None if first.fingerprint.is_page and second.fingerprint.is_page else "similar")


def search_side(first: Candidate, second: Candidate) -> int:
    """A search has no time for every pixel of a photo, but reads pages large enough for print."""
    is_page = first.fingerprint.is_page or second.fingerprint.is_page
    return _SEARCH_PAGE_SIDE if is_page else _SEARCH_PHOTO_SIDE


def examine(
    first: Candidate, second: Candidate, comparison: Comparison, side: int, *, ranking: bool = True
) -> Verdict:
    """Of two whose thumbnails match, from their files read at `side`. Unless `ranking`, it spares
    the work of finding which has more detail."""
    if first.taken and second.taken and first.taken != second.taken:
        return _OTHER_EXPOSURE
    try:
        return _Examination(first, second, comparison, side).verdict(ranking)
    except Unavailable:
        raise
    except LookalikeError:  # an offline folder, or a damaged page
        return Verdict("similar", traits=("unread",))


class _Examination:
    """A side is 0 for the first picture and 1 for the second."""

    def __init__(self, first: Candidate, second: Candidate, found: Comparison, side: int) -> None:
        assert found.match and found.placed is not None
        self._candidates = first, second
        self._found, self._match, self._placed = found, found.match, found.placed
        self._originals = first.original(side), second.original(side)
        self._pair = Superposed.of(
            self._originals[0].planes, self._originals[1].planes, found.placed
        )
        self._coarse = int(self._pair.coarse is not self._originals[0].planes)
        self._coarse_first = self._originals[self._coarse], self._originals[1 - self._coarse]
        self._is_turned = bool(self._match.mirrored or self._match.rotation)
        self._resolved = at_common_sharpness(self._pair)
        self._is_final = side == FULL_SIDE
        self._is_page = first.fingerprint.is_page or second.fingerprint.is_page

    def verdict(self, ranking: bool) -> Verdict:
        first, second = (it.traces for it in self._originals)
        if first.is_other_shot(second):
            return _OTHER_EXPOSURE
        # Only a RAW file's preview is read, and no other file holds what the sensor saw.
        if any(raws := [it.media_type == Format.RAW.value for it in self._originals]):
            return Verdict("versions", _only(raws), ("developed",))
        if not self._frames_agree():
            return Verdict("similar", traits=("frames",))
        if self._pair.is_too_small:
            is_equal = self._pair.are_equal and not self._is_turned
            return Verdict("copies") if is_equal else Verdict("similar", traits=("tiny",))
        light, is_one_shot = Light.of(self._resolved), first.is_same_shot(second)
        is_grainy = not self._found.overlaid and have_own_noise(self._resolved)
        if is_grainy or (light.is_bracketed and not is_one_shot):
            return _OTHER_EXPOSURE
        altered, framed = self._alteration(light, is_one_shot), self._framing()
        if altered and framed and altered.kind == framed.kind == "versions":
            return replace(framed, traits=framed.traits + altered.traits)
        if altered and (altered.are_distinct or not framed):
            return altered
        if framed and not altered and self._is_trim(framed):
            return Verdict("copies", 1 - self._coarse, ("wider", "smaller"))
        if framed:
            return framed
        if any(films := [first.has_film, second.has_film]):
            return Verdict("versions", _only(films), ("still",))
        return self._between_copies(ranking)

    def _between_copies(self, ranking: bool) -> Verdict:
        if not ranking and (self._is_turned or self._pair.scale > SAME_SIZE):
            return Verdict("copies")
        found = self._advantage()
        if found.are_apart and not self._is_turned:
            return replace(_OTHER_EXPOSURE, better=found.better)
        traits: list[Trait] = [found.loss] if found.loss else []
        if self._is_turned:
            traits.append("mirrored" if self._match.mirrored else "turned")
        transparent = _only([ranking and it.is_transparent for it in self._originals])
        if transparent is None:
            return Verdict("copies", found.better, tuple(traits), found.is_slight)
        if found.better in (None, transparent):
            return Verdict("copies", transparent, (*traits, "flattened"))
        return Verdict("copies", found.better, (*traits, "transparent"))

    def _side(self, in_pair: int | None) -> int | None:
        """From 0 for the coarse picture and 1 for the fine one."""
        return None if in_pair is None else in_pair ^ self._coarse

    def _advantage(self, pair: Superposed | None = None) -> Advantage:
        found = advantage(pair or self._pair, *self._coarse_first)
        return replace(found, better=self._side(found.better))

    def _frames_agree(self) -> bool:
        first, second = self._originals
        if first.frames * second.frames <= 1:
            return True
        compared = 1
        for one, other in zip_longest(first.later_frames(), second.later_frames()):
            if one is None or other is None or _differ(Superposed.of(one, other, self._placed)):
                return False
            compared += 1
        return all(compared >= it.frames for it in self._originals)  # or some cannot be read

    def _alteration(self, light: Light, is_one_shot: bool) -> Verdict | None:
        if light.grey is not None:
            return Verdict("versions", self._side(1 - light.grey), ("grey",))
        edited = self._found.edited
        plain = None if edited is None else int(edited is self._candidates[0].fingerprint)
        if not light.differs or self._is_page:
            through_palette = sum(it.has_palette for it in self._originals) == 1
            leeway = 1 if self._is_final or self._is_page else _SEARCH_LEEWAY
            in_print = self._is_page and self._is_final
            differences = Differences.of(
                self._resolved, through_palette=through_palette, in_print=in_print, leeway=leeway
            )
            if self._found.blotched and not through_palette:
                return Verdict("similar", traits=("detail",))
            if differences.changed.any():
                mark = self._mark(differences, plain)
                # A colour that the palette lacks looks like a mark on the other.
                colourful = _only([not it.has_palette for it in self._originals])
                return mark if colourful is None else replace(mark, better=colourful)
        if not light.differs:
            return None
        if self._found.overlaid and not light.is_lighter:  # its bar has moved the tones
            return self._marked(plain, is_sure=True)
        if not (is_one_shot or self._is_edited(light)):
            return Verdict("similar", plain, ("relit",))
        return Verdict("versions", plain, ("marked" if self._found.overlaid else "retoned",))

    def _is_edited(self, light: Light) -> bool:
        """Whether other tones come from an editor, and not from the next frame of a series."""
        if self._is_turned or self._match.relation != "same":
            return True
        if self._pair.scale > SAME_SIZE:  # resizing has wiped out the grain that would tell
            return not light.is_lighter
        views = self._pair, self._pair.swapped()
        return not light.has_drifted and any(
            is_retoned_from(rounding_of(view, original), view.lumas[1])
            for view, original in zip(views, self._coarse_first, strict=True)
        )

    def _marked(self, plain: int | None, is_sure: bool = False) -> Verdict:
        """The rest of the picture may show that it is another frame, or which file came first."""
        rest = replace(self._pair, is_mark_ignored=True)
        if self._match.relation == "same" and rest.scale <= SAME_SIZE and not rest.is_too_small:
            found = self._advantage(rest)
            if found.are_apart and not self._is_turned:
                return _OTHER_EXPOSURE
            if found.loss in ("compressed", "resaved") and not is_sure:
                plain = found.better
        return Verdict("versions", plain, ("marked",))

    def _mark(self, differences: Differences, plain: int | None) -> Verdict:
        """A caption or a watermark, or else a difference in what the pictures show."""
        spans = [max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in differences.patches()]
        span = (min if self._is_page else max)(spans) / max(differences.changed.shape)
        edges = differences.edges[:, differences.changed].sum(axis=1)
        is_one_sided = bool(edges.max() > _ONE_SIDED * edges.min())
        is_overlay = (span >= _MARK and self._found.overlaid) or (
            is_one_sided and not self._is_page
        )
        if is_overlay and max(spans) >= _WORD:
            plain = self._side(int(edges.argmin())) if is_one_sided else plain
            return self._marked(plain, is_one_sided)
        return Verdict("similar", self._advantage().better, ("detail",))

    def _framing(self) -> Verdict | None:
        if self._match.relation == "same":
            return None
        if self._match.relation == "overlap":
            return Verdict("similar", traits=("overlap",))
        part = int(self._match.relation == "result-is-crop")
        if not self._found.pasted:
            return Verdict("versions", 1 - part, ("crop",))
        if self._part_area() < _FRAMED_AREA:
            return UNRELATED
        return Verdict("versions", part, ("bordered",))

    def _part_area(self) -> float:
        area = abs(float(np.linalg.det(self._placed)))
        return min(area, 1 / area)

    def _is_trim(self, framed: Verdict) -> bool:
        """Whether the crop lacks only some edge, and the whole is tiny beside it."""
        lost = 1 - self._part_area()
        return (
            (framed.traits, framed.better) == (("crop",), self._coarse)
            and lost <= _MOST_TRIMMED
            and self._pair.scale > 1.2 + 3.5 * lost
            and self._advantage().loss == "smaller"
        )


def _only(has: list[bool]) -> int | None:
    return has.index(True) if sum(has) == 1 else None


def _differ(pair: Superposed) -> bool:
    if pair.is_too_small:
        return not pair.are_equal
    return Light.of(pair).differs or bool(Differences.of(pair).changed.any())
