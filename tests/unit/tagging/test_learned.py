import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from lookalike.tagging import neighbourhood
from lookalike.tagging.examples import ExamplesInMemory, Neighbours
from lookalike.tagging.learned import LIKELY, annotate
from lookalike.tagging.names import BLANK_TEXTS, Names, name_text


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


class World:
    """Pictures of 30 subjects. At width 768, pictures and texts have the model's usual cosines."""

    def __init__(self, width=768, scale=1.0, seed=0):
        self.rng = np.random.default_rng(seed)
        self.width, self.scale = width, scale
        self.subjects = self.directions(30)
        self.any_picture, self.any_text = self.directions(2)

    def directions(self, count):
        return unit(self.rng.normal(size=(count, self.width)))

    def pictures(self, subjects):
        own = 0.57 * self.subjects[subjects] + 0.33 * self.directions(len(subjects))
        if self.width == 768:
            return unit(0.75 * self.any_picture + own)
        return (self.scale * (self.any_picture + own + self.subjects[subjects])).astype(np.float32)

    def picture(self, subject):
        return self.pictures([subject])[0]

    def examples(self, tagged, untagged=300, **options):
        """`tagged` holds (subject, tags) for each example."""
        subjects = [subject for subject, _ in tagged] + [at % 30 for at in range(untagged)]
        taught = [tags for _, tags in tagged] + [[]] * untagged
        return ExamplesInMemory(self.pictures(subjects), taught, **options)

    def names(self, meanings, examples):
        """`meanings` maps each tag to the subject that its name describes, or to None."""
        texts = 0.88 * self.any_text + 0.44 * self.directions(len(meanings))
        for text, subject in zip(texts, meanings.values(), strict=True):
            text += 0 if subject is None else 0.17 * self.subjects[subject]
        blanks = unit(0.95 * self.any_text + 0.3 * self.directions(len(BLANK_TEXTS)))
        return Names(list(meanings), unit(texts), examples.background, blanks)


@pytest.fixture(params=[(768, 1), (64, 1), (10, 0.01), (40, 500)], ids=str)
def world(request):
    return World(*request.param)


def classes(count, each=5):
    return [(subject, [f"t{subject}"]) for subject in range(count) for _ in range(each)]


def tags_of(answer):
    return [tag for tag, _ in answer]


def test_five_examples_teach_a_class_with_any_descriptor(world):
    examples = world.examples(classes(10))
    for subject in range(10):
        assert tags_of(annotate(world.picture(subject), examples, None)) == [f"t{subject}"]


@pytest.mark.parametrize("tagged", [classes(10), classes(1, 1), classes(1, 3), classes(1, 200)])
def test_a_picture_unlike_anything_tagged_gets_no_tag(tagged):
    world = World()
    examples = world.examples(tagged)
    assert tags_of(annotate(world.picture(0), examples, None)) == ["t0"]
    assert not any(annotate(world.picture(other), examples, None) for other in range(10, 30))


@pytest.mark.parametrize("size", [1, 3, 40])
def test_a_collection_of_one_subject_does_not_lend_its_tag_to_a_stranger(world, size):
    examples = world.examples(classes(1, size), untagged=0)
    assert tags_of(annotate(world.picture(0), examples, None)) == ["t0"]
    assert annotate(world.picture(1), examples, None) == []


def test_one_new_example_changes_the_next_answer(world):
    vectors = world.pictures([at % 10 for at in range(300)] + [20])
    taught = [[f"t{at % 10}"] for at in range(300)]
    query = world.picture(20)
    assert annotate(query, ExamplesInMemory(vectors, [*taught, []]), None) == []
    assert tags_of(annotate(query, ExamplesInMemory(vectors, [*taught, ["new"]]), None)) == ["new"]


def test_a_copy_gets_every_tag_of_its_original(world):
    many = [f"k{number:02}" for number in range(40)]
    vectors = world.pictures(list(range(30)))
    examples = ExamplesInMemory(vectors, [many] + [[f"t{at}"] for at in range(1, 30)])
    assert sorted(tags_of(annotate(vectors[0], examples, None))) == many


def test_the_scale_of_a_descriptor_does_not_matter():
    answers = [
        dict(annotate(world.picture(3), world.examples(classes(6)), None, top=3))
        for world in (World(40, 0.001), World(40, 1000))
    ]
    assert answers[0] == pytest.approx(answers[1], abs=1e-3)


def test_a_rejection_counts_for_more_than_an_absence_and_only_nearby(world):
    vectors = world.pictures([0] * 6 + [1] * 5 + list(range(2, 30)))
    taught = [["cat"]] * 11 + [["other"]] * 28
    similar = vectors[0] + 0.3 * (world.picture(0) - vectors[0])
    similar = unit(similar) if world.width == 768 else similar

    def confidence(query, first_taught, first_rejected):
        examples = ExamplesInMemory(
            vectors, [first_taught, *taught[1:]], [first_rejected] + [[]] * 38
        )
        return dict(annotate(query, examples, None, top=2))["cat"]

    assert confidence(similar, [], ["cat"]) < min(LIKELY, confidence(similar, ["other"], []) / 3)
    elsewhere = world.picture(1)
    assert confidence(elsewhere, [], ["cat"]) > 0.95 * confidence(elsewhere, [], []) > LIKELY


def test_an_image_with_only_a_rejection_says_nothing_of_other_tags(world):
    vectors = world.pictures([0] * 4 + list(range(1, 30)))
    taught = [[]] + [["cat"]] * 3 + [[]] * 29
    unknown = ExamplesInMemory(vectors, taught)
    rejecting = ExamplesInMemory(vectors, taught, [["dog"]] + [[]] * 32)
    expected = dict(annotate(vectors[0], unknown, None))
    assert dict(annotate(vectors[0], rejecting, None)) == pytest.approx(expected, abs=0.05)
    assert list(expected) == ["cat"]


@pytest.mark.parametrize(
    "context_of",
    [
        lambda at: ["archive"],
        lambda at: ["archive", str(at // 7 % 3)],
        lambda at: ["box"] * (at > 200),
    ],
)
def test_tags_that_do_not_describe_a_picture_change_no_other_tag(world, context_of):
    vectors = world.pictures([at % 30 for at in range(400)])
    taught = [[f"t{at % 30}"] if at < 120 and at % 30 < 10 else [] for at in range(400)]
    plain = ExamplesInMemory(vectors, taught)
    filed = ExamplesInMemory(vectors, [tags + context_of(at) for at, tags in enumerate(taught)])
    assert filed.context == {tag for at in range(400) for tag in context_of(at)}
    for subject in range(12):
        query = world.picture(subject)
        assert annotate(query, filed, None, skip=filed.context) == annotate(query, plain, None)


def test_albums_are_context_once_other_tags_lie_on_them(world):
    albums = [(subject, ["archive", *tags]) for subject, tags in classes(10, 40)]
    assert world.examples(albums, untagged=0).context == set()
    for _, tags in albums[::50]:
        tags.append("anna")
    assert world.examples(albums, untagged=0).context == {"archive", *(f"t{n}" for n in range(10))}


def test_classes_on_top_of_context_are_not_context(world):
    tagged = [*classes(3, 12), (3, ["rare"]), *((at % 30, []) for at in range(300))]
    filed = [(subject, [*tags, "archive"]) for subject, tags in tagged]
    assert world.examples(filed, untagged=0).context == {"archive"}


@pytest.mark.parametrize(
    "tagged",
    [
        classes(10, 40),
        classes(10, 40) + [(10, ["new class"])] * 3,
        [(at % 30, ["people"] * (at % 7 == 0)) for at in range(400)],
        classes(1, 380) + [(1, ["defect"])] * 5,
        [(0, ["horse", "bello"])] * 3 + [(0, ["horse"])] * 27 + [(at, []) for at in range(30)],
    ],
)
def test_a_class_or_a_chosen_tag_stays_evidence_against_other_tags(world, tagged):
    assert world.examples(tagged, untagged=0).context == set()


def test_declared_names_are_suggested_with_no_example_and_meaningless_ones_hardly_ever():
    meanings = {f"t{at}": at for at in range(10)} | {f"code{at}": None for at in range(10)}
    right = wrong = 0
    for world in (World(seed=seed) for seed in range(20)):
        examples = world.examples([], declared=meanings)
        names = world.names(meanings, examples)
        for subject in range(30):
            found = tags_of(annotate(world.picture(subject), examples, names))
            right += f"t{subject}" in found
            wrong += len({*found} - {f"t{subject}"})
    assert right >= 198  # of 200
    assert wrong <= 18  # of 11,800: a random text now and then fits a picture by chance


def test_a_rejection_counts_against_a_name_that_has_no_example():
    world = World()
    examples = world.examples([(0, [])], rejected=[["t0"]] + [[]] * 300, declared=["t0", "t1"])
    names = world.names({"t0": 0, "t1": 1}, examples)
    assert annotate(world.picture(0), examples, names) == []
    assert tags_of(annotate(world.picture(1), examples, names)) == ["t1"]


def test_examples_overrule_a_misleading_name():
    world = World()
    examples = world.examples(classes(5, 10))
    names = world.names({"t0": 20, "t1": 1, "t2": 2, "t3": None, "t4": 4}, examples)
    assert tags_of(annotate(world.picture(0), examples, names)) == ["t0"]
    assert tags_of(annotate(world.picture(3), examples, names)) == ["t3"]
    assert annotate(world.picture(20), examples, names) == []


def test_the_right_name_is_found_in_a_large_vocabulary():
    world = World()
    meanings = {f"w{at}": at % 29 + 1 if at % 2 else None for at in range(3000)} | {"right": 0}
    names = world.names(meanings, world.examples([], untagged=30))
    assert names.best(world.picture(0), 3)[0] == "right"


@pytest.mark.parametrize("spelling", ["2017", "PX-104", "box 14", "٢٠١٧", "***"])
def test_a_year_or_a_code_has_no_name_to_go_by(spelling):
    blanks = World().directions(len(BLANK_TEXTS))
    text = blanks[[BLANK_TEXTS.index(name_text(spelling))]]
    assert Names([spelling], text, blanks[:0], blanks).best(blanks[0], 5) == []


def test_a_name_is_embedded_as_plain_words():
    spellings = ["for_mom", " British  Columbia", "Dänemark", "猫"]
    assert [*map(name_text, spellings)] == ["for mom", "british columbia", "dänemark", "猫"]


@pytest.mark.parametrize("seed", range(24))
def test_any_collection_gives_exactly_top_distinct_tags_in_order(seed):
    rng = np.random.default_rng(seed)
    world = World(int(rng.choice([10, 768])))
    size, vocabulary = int(rng.choice([0, 1, 2, 9, 200])), [f"t{at}" for at in range(60)]
    vectors = world.pictures(rng.integers(30, size=size + 1))
    if seed % 4 == 0:
        vectors[:] = vectors[0] * (seed % 8 > 0)  # all alike, or all zero

    def some():
        return rng.choice(vocabulary, rng.integers(3), replace=False).tolist()

    examples = ExamplesInMemory(
        vectors[1:], [some() for _ in range(size)], [some() for _ in range(size)], vocabulary
    )
    if seed % 3 == 0:
        examples.background = examples.background[:0]
    names = world.names(dict.fromkeys(vocabulary[:40]), examples) if world.width == 768 else None
    skip = set(some())
    for top in (1, 5, 50, 100):
        answer = annotate(vectors[0], examples, names, top=top, skip=skip)
        confidences = [confidence for _, confidence in answer]
        assert len(set(tags_of(answer)) - skip) == len(answer) == min(top, 60 - len(skip))
        assert confidences == sorted(confidences, reverse=True)
        assert all(0 <= confidence <= 1 for confidence in confidences)


def test_top_starts_with_the_default_answer(world):
    examples = world.examples([(s, [*tags, f"pair{s // 2}"]) for s, tags in classes(10)])
    query = world.picture(4)
    default = annotate(query, examples, None)
    assert sorted(tags_of(default)) == ["pair2", "t4"]
    assert annotate(query, examples, None, top=5)[:2] == default
    assert annotate(query, examples, None, top=1) == default[:1]


def test_the_order_in_which_neighbours_come_does_not_matter(world):
    examples, query = world.examples(classes(10)), world.picture(4)
    expected, near = annotate(query, examples, None, top=4), examples.nearest(query, 50)
    backwards = Neighbours(near.vectors[::-1], near.taught[::-1], near.rejected[::-1])
    examples.nearest = lambda *_: backwards
    assert annotate(query, examples, None, top=4) == expected


def test_scores_are_those_of_kernel_ridge_regression():
    world = World(40, 7)
    examples, query = world.examples(classes(6)), world.picture(2)
    near = examples.nearest(query, 30)
    around = neighbourhood.Neighbourhood(query, examples, near)
    distances = np.linalg.norm(examples.background - query, axis=1)
    scale = (distances.sum() + np.linalg.norm(query) / 2) / (len(distances) + 0.5)
    reference = KernelRidge(alpha=0.15, kernel="rbf", gamma=1 / (0.7 * scale**2))
    reference.fit(near.vectors, [["t2" in tags, "t3" in tags] for tags in near.taught])
    scores = around.weights @ around.labels(["t2", "t3"])
    assert scores == pytest.approx(reference.predict([query])[0], abs=1e-3)
