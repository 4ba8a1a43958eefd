"""The tree of tags, and suggestions that keep up with it."""

import io

import pytest
from PIL import ExifTags, Image

from lookalike.errors import BadInput, NotFound
from lookalike.schemas.images import ImageEdit, ManifestEntry
from tests.support.pictures import COLOURS, jpeg

KEYWORDS = "Colours\n\tcool\n\t\tblue\n\t\t\t{navy}\n\t\tgreen\n\tred\n[Places]\n\tGraz\n"


def counts(collection):
    return {count.tag: count.images for count in collection.tags()}


def found(collection, **filters):
    return {it.id for it in collection.search(k=100, **filters).results}


@pytest.fixture
def tree(collection, colours):
    collection.move_tags(["green", "blue"], under="Colours | cool")
    collection.move_tags(["RED"], under="Colours")
    return colours


def test_a_tag_implies_its_ancestors_in_counts_and_filters(collection, tree):
    collection.edit(tree["red"][0], add_tags=["People|Family|Rose"])
    collection.edit(tree["red"][1], add_tags=["Plants|Rose", "Colours"])
    assert counts(collection) == {
        **{"Colours": 24, "Colours|cool": 16},
        **{"Colours|red": 8, "Colours|cool|blue": 8, "Colours|cool|green": 8},
        **{"People": 1, "People|Family": 1, "People|Family|Rose": 1},
        **{"Plants": 1, "Plants|Rose": 1},
    }
    assert found(collection, tags=["cool"]) == {*tree["green"], *tree["blue"]}
    assert found(collection, tags=["rose"], without_tags=["People"]) == {tree["red"][1]}


def test_suggestions_are_whole_paths_and_a_branch_is_accepted_at_once(stack, collection, tree):
    new = {it: stack.upload(collection, [jpeg(0, it)])[0].id for it in COLOURS}
    stack.client.wait(collection.suggest())
    assert {
        it.image.id: it.tag for it in collection.suggestions(tag="colours|cool").suggestions
    } == {
        new["green"]: "Colours|cool|green",
        new["blue"]: "Colours|cool|blue",
    }
    collection.edit(new["green"], reject_tags=["Colours|cool"])
    step = collection.accept_suggestions(0.4, "Colours|cool")
    assert (step.tags, step.min_confidence) == (["Colours|cool|blue"], 0.4)
    assert collection.bulk_steps() == [step]
    listed = collection.images_of_bulk_step(step.step).images
    assert [it.id for it in step.pictures] == [it.id for it in listed] == [new["blue"]]


def test_a_rejection_covers_its_branch_until_a_person_says_otherwise(collection, tree):
    image = collection.edit(tree["blue"][0], reject_tags=["Colours|cool"])
    assert (image.tags, image.rejected_tags) == ([], ["Colours|cool"])
    image = collection.edit(image.id, add_tags=["Colours|cool|green"])
    assert (image.tags, image.rejected_tags) == (["Colours|cool|green"], [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda it: it.rename_tags(["colours|COOL"], "Cold"), {"Cold|blue": 8, "Colours": 8}),
        (lambda it: it.rename_tags(["Colours|cool"], "Colours"), {"Colours|blue": 8}),
        (
            lambda it: it.rename_tags(["Colours|red"], "Colours|cool|blue"),
            {"Colours|cool|blue": 16},
        ),
        (lambda it: it.move_tags(["Colours|cool"]), {"cool|green": 8, "Colours|cool": None}),
        (lambda it: it.move_tags(["Colours"], "Places|Graz"), {"Places|Graz|Colours|red": 8}),
        (lambda it: it.delete_tags(["Colours|cool"]), {"Colours": 8, "Colours|cool|blue": None}),
        (lambda it: it.set_synonyms("colours|cool|blue", ["azure"]), {}),
    ],
)
def test_each_change_of_a_branch_is_one_step(stack, collection, tree, change, expected):
    stack.client.wait(collection.import_keywords(KEYWORDS).task_id)
    collection.edit(tree["red"][0], reject_tags=["Colours|cool|green"])

    def everything():
        tags = {it.id: (it.tags, it.rejected_tags) for it in collection.export()}
        return tags, collection.export_keywords()

    before, earlier = everything(), {it.step for it in collection.steps().steps}
    change(collection)
    assert everything() != before
    assert {tag: counts(collection).get(tag) for tag in expected} == expected
    [step] = {it.step for it in collection.steps().steps} - earlier
    collection.undo(step)
    assert everything() == before


def test_a_change_that_cannot_be_made_changes_nothing(collection, tree):
    before = counts(collection)
    with pytest.raises(BadInput, match="cannot be moved into itself"):
        collection.move_tags(["colours"], "Colours|cool")
    with pytest.raises(BadInput, match="would get a path of 20"):
        collection.rename_tags(["Colours"], "x" * 195)
    with pytest.raises(BadInput, match="Line 2"):
        collection.import_keywords("fine\n{alone}")
    with pytest.raises(NotFound, match="no tag 'blue'"):
        collection.set_synonyms("blue", ["navy"])
    assert counts(collection) == before


def test_a_keyword_list_comes_back_as_it_went_in(stack, collection, tree):
    assert collection.import_keywords(KEYWORDS).tags == 7
    stack.client.wait(collection.declare_tags(["Colours|cool|blue"]))
    assert collection.export_keywords() == KEYWORDS
    collection.rename_tags(["Colours"], "Hues")
    assert collection.export_keywords() == KEYWORDS.replace("Colours", "Hues")
    assert found(collection, tags=["Navy"]) == set(tree["blue"])


def test_a_listing_tells_why_it_is_empty(stack, collection, colours):
    def state(tag):
        listed = collection.suggestions(tag=tag)
        return listed.state, listed.waiting

    [new] = stack.upload(collection, [jpeg(0, "red")])
    assert [state("red"), state("rde")] == [("not-worked-out", 25), ("no-such-tag", 25)]
    assert collection.trust("red") == []
    stack.client.wait(collection.suggest())
    assert [state("red"), state("green"), state(None)] == [
        ("open", 0),
        ("reviewed", 0),
        ("open", 0),
    ]
    collection.edit(new.id, add_tags=["red", "late"])
    assert [state("red"), state("late")] == [("reviewed", 0), ("not-worked-out", 0)]


def test_trust_comes_from_examples_left_out_in_turn(stack, collection, colours):
    wrong = [ImageEdit(id=it, add_tags=["blue"], remove_tags=["red"]) for it in colours["red"][:1]]
    collection.edit_many(wrong)
    stack.client.wait(collection.suggest())
    trust = {it.tag: it for it in collection.trust()}
    lowest = {
        tag: (it.examples, it.levels[0].right, it.levels[0].suggested) for tag, it in trust.items()
    }
    assert lowest == {"red": (7, 7, 8), "green": (8, 8, 8), "blue": (9, 8, 8)}
    assert trust["green"].summary == "At 80%, 8 of 8 checked are right; 5 more examples would help."


def test_only_a_rename_respells_a_tag(stack, collection, tree):
    before = counts(collection)
    stack.client.wait(collection.declare_tags(["COLOURS|RED", "colours | Cool|Teal"]))
    assert counts(collection) == before | {"Colours|cool|Teal": 0}
    collection.rename_tags(["colours"], "COLOURS")
    assert {tag.partition("|")[0] for tag in counts(collection)} == {"COLOURS"}


def test_a_place_is_judged_by_position_in_a_stored_picture_and_in_a_query(stack, collection):
    def red_bus(seed, north, west):
        exif, saved = Image.Exif(), io.BytesIO()
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "N", 2: (north, 0, 0), 3: "W", 4: (west, 0, 0)}
        )
        Image.open(io.BytesIO(jpeg(seed, "red"))).save(saved, "JPEG", exif=exif)
        return saved.getvalue()

    def offered(*query, **options):
        return {it.tag for it in collection.search(*query, **options).annotations}

    london, cardiff = (51.507, 0.128), (51.481, 3.179)
    examples = [red_bus(seed, *london) for seed in range(6)]
    stack.upload(collection, examples, [ManifestEntry(tags=["bus", "London"])] * 6)
    stack.upload(
        collection, [jpeg(seed, "green") for seed in range(6)], [ManifestEntry(tags=["park"])] * 6
    )
    [stored] = stack.upload(collection, [red_bus(7, *cardiff)])
    assert offered(like=[stored.id]) == offered(red_bus(8, *cardiff)) == {"bus"}
    assert offered(red_bus(8, *london)) == offered(jpeg(8, "red")) == {"bus", "London"}


def test_the_command_keeps_a_tree_of_tags(stack, collection, colours, tmp_path):
    def tags(*arguments):
        return stack.cli("tags", *arguments, "-c", collection.name).stdout

    (tmp_path / "list.txt").write_text(KEYWORDS, "utf-16")
    assert tags("declare", "--file", str(tmp_path / "list.txt")) == "7 declared\n"
    assert tags("move", "red", "--under", "Colours") == "8 images changed\n"
    tags("synonyms", "Colours|red", "scarlet")
    assert tags("export") == "blue\n" + KEYWORDS.replace("red\n", "red\n\t\t{scarlet}\n").replace(
        "[", "green\n["
    )
    stack.client.wait(collection.suggest())
    assert "8 of 8 checked are right" in tags("trust", "green")
