"""One audit: from the vectors, tags and splits of a set of images to a list of findings."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lookalike.auditing.clarity import Clarity
from lookalike.auditing.neighbours import COUNT, Neighbours, find_neighbours
from lookalike.auditing.tags import doubt_tags
from lookalike.auditing.twins import find_twins
from lookalike.schemas.audit import FindingKind, is_training
from lookalike.tags import is_within

_LEAST_OUTLYING = 1.0  # standard deviations
_OUTLYING_SHARE = 0.02
_CLASSES_SHARE = 0.9  # where so many tagged images have one tag, the tags are classes
_IDENTICAL, _COPY, _DISAGREEMENT = 1.0, 0.95, 0.7  # scores


@dataclass(frozen=True, slots=True)
class Subject:
    """What is known of one image. Tags and splits are in the form in which they are compared."""

    tags: frozenset[str] = frozenset()
    splits: frozenset[str] = frozenset()  # of all its files
    files: int = 1
    clarity: Clarity | None = None
    signature: bytes | None = None


@dataclass(frozen=True, slots=True)
class Found:
    """`place` and `other` count the subjects. `place` is the image that a fix would change."""

    kind: FindingKind
    place: int
    score: float
    tag: str | None = None
    likelier: str | None = None
    other: int | None = None


def audit(
    subjects: Sequence[Subject],
    vectors: NDArray[np.floating],
    are_copies: Callable[[int, int], bool],
    progress: Callable[[float], None] = lambda share: None,
) -> list[Found]:
    """Worst first. `vectors` is (len(subjects), width); `progress` goes from 0 to 1."""
    if not subjects:
        return []

    def stage(number: int) -> Callable[[float], None]:
        return lambda share: progress((number + share) / 4)

    near = find_neighbours(vectors, progress=stage(0))
    tagged = np.flatnonzero([bool(subject.tags) for subject in subjects])
    is_all_tagged = len(tagged) == len(subjects)
    teachers = near if is_all_tagged else find_neighbours(vectors, tagged, stage(1))
    unclear = list(_unclear(subjects))
    explained = {it.place for it in unclear}
    found = [
        *_doubtful_tags(subjects, vectors, teachers, stage(2)),
        *unclear,
        *(it for it in _outliers(near) if it.place not in explained),
        *_identical_files(subjects, teachers),
        *_twins(subjects, near, teachers, are_copies, stage(3)),
    ]
    return sorted(_in_agreement(found), key=lambda it: -it.score)


def _in_agreement(found: list[Found]) -> list[Found]:
    """A tag that is both wrong and in conflict is one fault, with one score and one remedy."""
    wrong = {(it.place, it.tag): at for at, it in enumerate(found) if it.kind == "wrong-tag"}
    for at, conflict in enumerate(found):
        if conflict.kind == "conflict" and (key := (conflict.place, conflict.tag)) in wrong:
            score = max(conflict.score, found[wrong[key]].score)
            found[at] = replace(conflict, score=score)
            found[wrong[key]] = replace(found[wrong[key]], score=score, likelier=conflict.likelier)
    return found


def _doubtful_tags(
    subjects: Sequence[Subject],
    vectors: NDArray[np.floating],
    teachers: Neighbours,
    progress: Callable[[float], None],
) -> Iterator[Found]:
    names = sorted({tag for subject in subjects for tag in subject.tags})
    columns = {tag: column for column, tag in enumerate(names)}
    held = np.array([columns[tag] for it in subjects for tag in sorted(it.tags)], np.int64)
    starts = np.cumsum([0, *(len(subject.tags) for subject in subjects)])
    given = csr_array((np.ones(len(held), np.float32), held, starts), (len(subjects), len(names)))
    doubts = doubt_tags(vectors, given, teachers, progress)
    for doubt in doubts.wrong:
        tag, likelier = names[doubt.tag], None if doubt.likelier is None else names[doubt.likelier]
        if not (likelier and (is_within(likelier, tag) or is_within(tag, likelier))):
            yield Found("wrong-tag", doubt.place, doubt.score, tag, likelier)
    # Where tagging has hardly begun, the untagged images are work to do, and no fault.
    is_mostly_tagged = 2 * np.count_nonzero(np.diff(starts)) > len(subjects)
    told = {(doubt.place, doubt.likelier) for doubt in doubts.wrong}
    for doubt in doubts.missing:
        tag, own = names[doubt.tag], subjects[doubt.place].tags
        is_new = (doubt.place, doubt.tag) not in told and not any(is_within(it, tag) for it in own)
        if is_new and (own or is_mostly_tagged):
            yield Found("missing-tag", doubt.place, doubt.score, tag)


def _unclear(subjects: Sequence[Subject]) -> Iterator[Found]:
    for place, subject in enumerate(subjects):
        if (clarity := subject.clarity) and clarity.blankness > 0.5:
            yield Found("blank", place, clarity.blankness)
        elif clarity and clarity.blur > 0.5:
            yield Found("blurred", place, clarity.blur)


def _outliers(near: Neighbours) -> Iterator[Found]:
    """By the farthest of the neighbours, so that a few strays cannot vouch for each other."""
    reach = near.reach
    median, quartile = np.percentile(reach, [50, 75])
    if len(reach) > 2 * COUNT and quartile > median:
        deviations = (reach - median) / (quartile - median) * 0.6745  # as for a normal law
        most = max(round(_OUTLYING_SHARE * len(reach)), COUNT)
        for place in np.argsort(-deviations)[:most].tolist():
            if (deviation := float(deviations[place])) >= _LEAST_OUTLYING:
                yield Found("outlier", place, deviation / (deviation + 4))


def _identical_files(subjects: Sequence[Subject], teachers: Neighbours) -> Iterator[Found]:
    """Identical files are one image, which has the tags and the splits of them all."""
    alone = Counter(subject.tags for subject in subjects if subject.files == 1 and subject.tags)
    with_one_tag = sum(count for tags, count in alone.items() if len(tags) == 1)
    are_classes = with_one_tag >= _CLASSES_SHARE * alone.total() > 0
    for place, subject in enumerate(subjects):
        if len(subject.splits) > 1:
            yield Found("leak", place, _IDENTICAL)
        if are_classes and subject.files > 1 and len(subject.tags) > 1 and not alone[subject.tags]:
            *weaker, best = _by_support(subject.tags, [place], subjects, teachers)
            yield from (Found("conflict", place, _COPY, tag, best) for tag in weaker)


def _twins(
    subjects: Sequence[Subject],
    near: Neighbours,
    teachers: Neighbours,
    are_copies: Callable[[int, int], bool],
    progress: Callable[[float], None],
) -> Iterator[Found]:
    def leaks(one: Subject, other: Subject) -> bool:
        return bool(one.splits and other.splits and one.splits != other.splits)

    def disagree(one: Subject, other: Subject) -> bool:
        return bool(one.tags - other.tags and other.tags - one.tags)

    def matters(first: int, second: int) -> bool:
        one, other = subjects[first], subjects[second]
        is_blank = bool(one.clarity and one.clarity.blankness > 0.5)
        return (leaks(one, other) or disagree(one, other)) and not is_blank

    def to_drop_first(place: int) -> tuple[bool, int]:
        """The training copy; failing that, the later one."""
        return not any(map(is_training, subjects[place].splits)), -place

    signatures = [subject.signature for subject in subjects]
    for pair in find_twins(near, signatures, matters, are_copies, progress):
        one, other = (subjects[place] for place in pair)
        if leaks(one, other):
            dropped, kept = sorted(pair, key=to_drop_first)
            yield Found("leak", dropped, _COPY, other=kept)
        if disagree(one, other):
            ranked = _by_support(one.tags ^ other.tags, pair, subjects, teachers)
            place, twin = next(it for it in permutations(pair) if ranked[0] in subjects[it[0]].tags)
            likelier = [tag for tag in ranked if tag in subjects[twin].tags][-1]
            score = _DISAGREEMENT if one.tags & other.tags else _COPY
            yield Found("conflict", place, score, ranked[0], likelier, twin)


def _by_support(
    tags: Iterable[str], places: Sequence[int], subjects: Sequence[Subject], teachers: Neighbours
) -> list[str]:
    """From the tag that the fewest other images around them have, to the one that most have."""
    around = {*teachers.places[list(places)].ravel().tolist()} - {*places}
    votes = Counter(tag for place in around for tag in subjects[place].tags)
    return sorted(tags, key=lambda tag: (votes[tag], tag))
