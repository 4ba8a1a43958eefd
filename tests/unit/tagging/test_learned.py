import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from lookalike.descriptors import Words
from lookalike.tagging import learned, neighbourhood
from lookalike.tagging.examples import Asked, ExamplesInMemory
from lookalike.tagging.learned import LIKELY
from lookalike.tagging.names import REFERENCE_TEXTS, Names, name_texts


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def annotate(vector, examples, names, *, top=None, **asked):
    return learned.annotate([Asked(vector, **asked)], examples, names, top=top)[0]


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
        distance = 0.92 if self.width == 768 else None
        return ExamplesInMemory(self.pictures(subjects), taught, usual_distance=distance, **options)

    def names(self, meanings, examples):
        """`meanings` maps each tag to the subject that its name describes, or to None."""
        texts = 0.88 * self.any_text + 0.44 * self.directions(len(meanings))
        for text, subject in zip(texts, meanings.values(), strict=True):
            text += 0 if subject is None else 0.17 * self.subjects[subject]
        references = unit(0.95 * self.any_text + 0.3 * self.directions(len(REFERENCE_TEXTS)))
        vectors = np.vstack([references, unit(texts)])
        names = Names({tag: [tag] for tag in meanings}, lambda _: vectors, Words())
        return names.against(examples.background)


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
        assert annotate(query, filed, None, held=filed.context) == annotate(query, plain, None)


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
    assert wrong <= 35  # of 11,800: a random text now and then fits a picture by chance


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
    examples = world.examples([], untagged=30)
    names = world.names(meanings, examples)
    assert tags_of(annotate(world.picture(0), examples, names, top=1)) == ["right"]


@pytest.mark.parametrize(
    "spelling", ["2017", "PX-104", "box 14", "٢٠١٧", "***", "People|Family|Rose"]
)
def test_a_year_a_code_or_a_person_has_no_name_to_go_by(spelling):
    assert name_texts(spelling) == []


def test_a_name_is_embedded_as_plain_words():
    spellings = ["for_mom", " British  Columbia", "Dänemark", "猫", "Nature|Plants|Rose"]
    texts = [text for spelling in spellings for text in name_texts(spelling)]
    assert texts == ["for mom", "british columbia", "dänemark", "猫", "rose"]
    assert name_texts("Birds|B-17", ["Mallard", "mallard"]) == ["mallard"]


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
        answer = annotate(vectors[0], examples, names, top=top, held=skip)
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


def test_an_answer_does_not_depend_on_the_rest_of_its_batch():
    world = World()
    examples = world.examples(classes(25, 4))
    names = world.names({f"t{at}": at for at in range(30)}, examples)
    asked = [Asked(examples.vectors(row), row) for row in range(80, 120)]
    together = learned.annotate(asked, examples, names, top=3)
    for one, answer in zip(asked, together, strict=True):
        alone = learned.annotate([one], examples, names, top=3)[0]
        assert dict(alone) == pytest.approx(dict(answer), abs=1e-3)


def test_a_picture_is_weighed_as_if_it_had_no_tags(world):
    vectors = world.pictures([at % 10 for at in range(50)])
    taught = [["wrong"]] + [[f"t{at % 10}"] for at in range(1, 50)]
    (left_out,) = learned.weigh([Asked(vectors[0], 0)], ExamplesInMemory(vectors, taught), None)
    untagged = ExamplesInMemory(vectors, [[], *taught[1:]])
    assert left_out == pytest.approx(
        learned.weigh([Asked(vectors[0])], untagged, None)[0], abs=1e-3
    )
    assert "wrong" not in left_out


def test_scores_are_those_of_kernel_ridge_regression():
    world = World(40, 7)
    examples, query = world.examples(classes(6)), world.picture(2)
    around = neighbourhood.Neighbourhood([Asked(query)], examples)
    distances = np.linalg.norm(examples.background - query, axis=1)
    scale = (distances.sum() + np.linalg.norm(query) / 2) / (len(distances) + 0.5)
    gamma = 1 / (neighbourhood.BANDWIDTH * scale**2)
    reference = KernelRidge(alpha=neighbourhood.RIDGE, kernel="rbf", gamma=gamma)
    reference.fit(examples.vectors(np.arange(30)), ["t2" in tags for _, tags in classes(6)])
    score = around.weights[0] @ ["t2" in around.taught[place] for place in around.places[0]]
    assert score == pytest.approx(reference.predict([query])[0], abs=1e-3)


def test_a_tag_is_offered_as_its_whole_path_and_implies_its_ancestors(world):
    examples = world.examples([(s, [f"kind{s // 3}|t{s}"]) for s, _ in classes(9)])
    query = world.picture(4)
    assert examples.counts["kind1"] == 15
    assert tags_of(annotate(query, examples, None)) == ["kind1|t4"]
    assert annotate(query, examples, None, held=["kind1|t4"]) == []
    assert annotate(query, examples, None, rejected=["kind1"]) == []
    assert tags_of(annotate(query, examples, None, rejected=["kind1|t4"])) == ["kind1"]


def test_siblings_that_look_alike_give_their_parent():
    world = World()
    alike = [(0, [f"gull|{kind}"]) for kind in ("herring", "common", "caspian") for _ in range(6)]
    examples = world.examples(alike + classes(10)[5:])
    answers = [annotate(world.picture(0), examples, None) for _ in range(20)]
    assert sum(tags_of(answer) == ["gull"] for answer in answers) >= 16
    assert all(answer[0][1] > 0.8 for answer in answers if answer[0][0] == "gull")


@pytest.mark.parametrize("partly", [["boats"], ["people|anna"]])
def test_a_partly_tagged_picture_hardly_counts_against_a_tag(partly):
    def confidence(others):
        world = World()
        tagged = [(0, ["boats|ferry", "harbour"])] * 4 + [(0, others)] * 8 + classes(10)[5:]
        asked = [*map(Asked, world.pictures([0] * 10))]
        weighed = learned.weigh(asked, world.examples(tagged), None)
        return np.mean([it["boats|ferry"] for it in weighed])

    assert confidence(partly) > max(0.5, 1.3 * confidence(["boats|tug", "river"]))


def test_the_pictures_of_one_outing_share_a_tag_that_cannot_be_seen():
    world = World()
    vectors, outings = world.pictures(world.rng.integers(30, size=200)), np.arange(200) // 20
    taught = [[f"trip{row // 20}"] if row % 3 else [] for row in range(200)]
    asked = [Asked(vectors[row], row) for row in range(0, 200, 3)]

    def share_right(**options):
        answers = learned.annotate(asked, ExamplesInMemory(vectors, taught, **options), None)
        pairs = zip(asked, answers, strict=True)
        return np.mean([tags_of(answer) == [f"trip{it.row // 20}"] for it, answer in pairs])

    assert share_right(outings=outings) > 0.8
    assert share_right() < 0.3
