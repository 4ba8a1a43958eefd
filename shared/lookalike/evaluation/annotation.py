"""How well the annotators tag a labelled set: the protocols and their metrics."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.descriptors import Spec, Words
from lookalike.errors import BadInput
from lookalike.tagging import Suggestion, adaptive_threshold, learned
from lookalike.tagging.examples import Asked, ExamplesInMemory
from lookalike.tagging.names import Embed, Names, name_texts

Answers = Sequence[Sequence[Suggestion]]
Truth = Sequence[Collection[str]]

TOP = 5  # tags for each image under the Corel-5k protocol
RETRIEVED = 10  # results that the adaptive threshold counts over
FEW_LABELS = (100, 450)
EXAMPLES_PER_CLASS = 5
DRAWS = 3  # random choices of the tagged images; figures are their mean
MAX_QUERIES = 1_000
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Labelled:
    vectors: Floats  # (n, d)
    tags: Truth


@dataclass(frozen=True)
class WordScores:
    """Mean precision and mean recall over the words, and their harmonic mean; from 0 to 1."""

    precision: float
    recall: float
    f1: float
    recalled_words: float  # N+, the words found at least once
    words: int


@dataclass(frozen=True)
class CalibrationBin:
    confidence: float
    share_right: float
    suggestions: int


@dataclass(frozen=True)
class ImageScores:
    """Micro-averaged over all pairs of an image and a tag; from 0 to 1."""

    precision: float
    recall: float
    f1: float
    tags_per_image: float
    calibration_error: float
    calibration: list[CalibrationBin]


@dataclass(frozen=True)
class LearnedRun:
    tagged: int
    per_word: WordScores  # with `top`
    per_image: ImageScores  # at default settings
    milliseconds: float  # CPU time for each image, annotated in batches


@dataclass(frozen=True)
class CodedRun:
    classes: int
    accuracy: float  # of `top=1`
    per_image: ImageScores  # at default settings


@dataclass(frozen=True)
class AnnotationReport:
    queries: int
    top: int
    adaptive_per_word: WordScores
    adaptive_per_image: ImageScores
    learned: LearnedRun
    few_labels: list[LearnedRun]
    coded_classes: CodedRun | None


def evaluate(
    train: Labelled, test: Labelled, embed: Embed | None = None, spec: Spec | None = None
) -> AnnotationReport:
    """Every protocol, for one descriptor. `embed` is its text side, if it has one.

    `top` is 5 as on Corel-5k, or 1 where no image has more than one tag. The coded run is made
    only for such sets of classes.
    """
    vocabulary = sorted({tag for tags in train.tags for tag in tags})
    test = _queries(test)
    words = sorted({tag for tags in test.tags for tag in tags}.intersection(vocabulary))
    if not words:
        raise BadInput("Annotation cannot be scored: no tag is on both a training and a test image")
    classes = all(len(tags) <= 1 for tags in (*train.tags, *test.tags))
    top = 1 if classes else TOP
    distance = spec.usual_distance if spec else None
    everything = ExamplesInMemory(train.vectors, train.tags, usual_distance=distance)
    names = _names(vocabulary, everything.background, embed, spec)

    def run(draws: Sequence[ExamplesInMemory]) -> LearnedRun:
        ranked = [_annotate(test, examples, names, top) for examples in draws]
        start = time.process_time()
        defaults = [answer for examples in draws for answer in _annotate(test, examples, names)]
        milliseconds = 1000 * (time.process_time() - start) / len(defaults)
        return LearnedRun(
            draws[0].total,
            _mean([word_scores(answers, test.tags, words) for answers in ranked]),
            image_scores(defaults, [*test.tags] * len(draws)),
            milliseconds,
        )

    def few_of(size: int, seed: int) -> ExamplesInMemory:
        tagged = [row for row, tags in enumerate(train.tags) if tags]
        kept = set(np.random.default_rng(seed).permutation(tagged)[:size].tolist())
        taught = [tags if row in kept else () for row, tags in enumerate(train.tags)]
        return ExamplesInMemory(train.vectors, taught, None, vocabulary, usual_distance=distance)

    adaptive = [_adaptive_threshold(vector, everything) for vector in test.vectors]
    few = [size for size in FEW_LABELS if size < everything.total]
    both = Labelled(np.concatenate([train.vectors, test.vectors]), [*train.tags, *test.tags])
    return AnnotationReport(
        len(test.tags),
        top,
        word_scores(adaptive, test.tags, words),
        image_scores(adaptive, test.tags),
        run([everything]),
        [run([few_of(size, seed) for seed in range(DRAWS)]) for size in few],
        coded_classes(both, embed, spec) if classes else None,
    )


def coded_classes(images: Labelled, embed: Embed | None, spec: Spec | None) -> CodedRun | None:
    """Tag five images of each class with a meaningless code, and annotate the others.

    An image has at most one tag. None if no class has more than five images.
    """
    sizes = Counter(tag for tags in images.tags for tag in tags)
    if max(sizes.values(), default=0) <= EXAMPLES_PER_CLASS:
        return None
    codes = {tag: _code(number) for number, tag in enumerate(sorted(sizes))}
    coded = [[codes[tag] for tag in tags] for tags in images.tags]
    background = ExamplesInMemory(images.vectors, coded).background
    names = _names(list(codes.values()), background, embed, spec)
    distance = spec.usual_distance if spec else None
    answers: list[list[Suggestion]] = []
    best: list[list[Suggestion]] = []
    truth: list[Collection[str]] = []
    for seed in range(DRAWS):
        taught: list[list[str]] = [[] for _ in coded]
        given: Counter[str] = Counter()
        for row in np.random.default_rng(seed).permutation(len(coded)):
            taught[row] = [code for code in coded[row] if given[code] < EXAMPLES_PER_CLASS]
            given.update(taught[row])
        examples = ExamplesInMemory(images.vectors, taught, usual_distance=distance)
        hidden = [[] if shown else tags for shown, tags in zip(taught, coded, strict=True)]
        rest = _queries(Labelled(images.vectors, hidden))
        answers += _annotate(rest, examples, names)
        best += _annotate(rest, examples, names, top=1)
        truth += rest.tags
    return CodedRun(len(codes), image_scores(best, truth).recall, image_scores(answers, truth))


def word_scores(answers: Answers, truth: Truth, words: Sequence[str]) -> WordScores:
    """The Corel-5k measures. A word that is never suggested has precision 0."""
    suggested = Counter(tag for answer in answers for tag, _ in answer)
    present = Counter(tag for tags in truth for tag in tags)
    right = Counter(
        tag for answer, tags in zip(answers, truth, strict=True) for tag, _ in answer if tag in tags
    )
    precision = sum(_share(right[word], suggested[word]) for word in words) / len(words)
    recall = sum(_share(right[word], present[word]) for word in words) / len(words)
    recalled = sum(right[word] > 0 for word in words)
    return WordScores(precision, recall, _f1(precision, recall), recalled, len(words))


def image_scores(answers: Answers, truth: Truth) -> ImageScores:
    """Micro F1, and the expected calibration error over ten bins of equal width."""
    pairs = [
        (confidence, tag in tags)
        for answer, tags in zip(answers, truth, strict=True)
        for tag, confidence in answer
    ]
    confidence, right = np.array(pairs, np.float64).reshape(-1, 2).T
    places = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        CalibrationBin(
            float(confidence[inside].mean()), float(right[inside].mean()), int(inside.sum())
        )
        for inside in (places == place for place in np.unique(places))
    ]
    gap = sum(each.suggestions * abs(each.confidence - each.share_right) for each in bins)
    precision = _share(right.sum(), len(pairs))
    recall = _share(right.sum(), sum(len(tags) for tags in truth))
    return ImageScores(
        precision,
        recall,
        _f1(precision, recall),
        _share(len(pairs), len(answers)),
        _share(gap, len(pairs)),
        bins,
    )


def _names(
    tags: Sequence[str], background: Floats, embed: Embed | None, spec: Spec | None
) -> Names | None:
    if embed is None:
        return None
    model = (spec and spec.words) or Words()
    return Names({tag: name_texts(tag) for tag in tags}, embed, model).against(background)


def _annotate(
    images: Labelled, examples: ExamplesInMemory, names: Names | None, top: int | None = None
) -> list[list[Suggestion]]:
    return learned.annotate([*map(Asked, images.vectors)], examples, names, top=top)


def _queries(images: Labelled) -> Labelled:
    """An image with no tags is unknown, so no answer for it can be scored."""
    known = [row for row, tags in enumerate(images.tags) if tags]
    rows = sorted(np.random.default_rng(0).permutation(known)[:MAX_QUERIES].tolist())
    return Labelled(images.vectors[rows], [images.tags[row] for row in rows])


def _adaptive_threshold(vector: Floats, examples: ExamplesInMemory) -> list[Suggestion]:
    rows = examples.nearest(vector[None], RETRIEVED)[0]
    return adaptive_threshold.annotate([examples.taught(row) for row in rows.tolist()])


def _code(number: int) -> str:
    """Letters alone, as a name with digits is too easily known for a code."""
    letters = "qzxvkjwbfg"
    return "".join(letters[int(digit)] for digit in str(1000 + 137 * number))


def _mean(runs: Sequence[WordScores]) -> WordScores:
    scores = [(run.precision, run.recall, run.f1, run.recalled_words) for run in runs]
    precision, recall, f1, recalled = np.mean(scores, axis=0).tolist()
    return WordScores(precision, recall, f1, recalled, runs[0].words)


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _f1(precision: float, recall: float) -> float:
    return _share(2 * precision * recall, precision + recall)
