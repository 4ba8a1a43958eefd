import unicodedata

import pytest
from pydantic import ValidationError

from lookalike.errors import NotFound
from lookalike.schemas.images import ImageEdit
from tests.support.pictures import COLOURS, jpeg


@pytest.fixture
def untagged(stack, collection, colours):
    """Three more pictures of each colour, by colour."""
    return {
        colour: [it.id for it in stack.upload(collection, [jpeg(n, colour) for n in range(3)])]
        for colour in COLOURS
    }


def suggested(collection, image_id):
    return {it.tag: it.confidence for it in collection.search(like=[image_id]).annotations}


def counts(collection):
    return {count.tag: count.images for count in collection.tags()}


def test_a_tag_changes_the_very_next_answer_and_so_does_its_removal(collection, colours, untagged):
    query = untagged["red"][0]
    assert set(suggested(collection, query)) == {"red"}
    collection.edit_many([ImageEdit(id=it, add_tags=["Q7"]) for it in colours["red"]])
    assert set(suggested(collection, query)) == {"red", "Q7"}
    collection.delete(*colours["red"])
    assert not {"red", "Q7"} & set(suggested(collection, query))


def test_a_tag_on_every_image_hides_neither_suggestions_nor_review(collection, colours, untagged):
    query, everything = untagged["red"][0], [it.id for it in collection.export()]
    before, offered = suggested(collection, query), collection.to_review()
    collection.edit_many([ImageEdit(id=it, add_tags=["archive"]) for it in everything])
    after = suggested(collection, query)
    assert after.pop("archive") > 0.8
    assert after == before
    assert [it.id for it in collection.to_review()] == [it.id for it in offered]


def test_a_rejection_stays_and_counts_against_similar_images(collection, untagged):
    first, second, third = untagged["red"]
    before = suggested(collection, third)["red"]
    for image_id in (first, second):
        assert collection.edit(image_id, reject_tags=["RED"]).rejected_tags == ["RED"]
    everything = {"annotate": {"top": 3}}
    for found in (
        collection.search(like=[first], **everything),
        collection.search(collection.download(first), **everything),
        collection.search(like=[first], annotate={"method": "adaptive-threshold", "top": 3}),
    ):
        assert {annotation.tag for annotation in found.annotations} <= {"green", "blue"}
    assert suggested(collection, third).get("red", 0) < before
    assert collection.edit(first, add_tags=["red"]).rejected_tags == []


def test_suggestions_are_listed_accepted_in_bulk_and_undone(stack, collection, untagged):
    assert stack.client.wait(collection.suggest()).finished == 33
    listed = collection.suggestions()
    assert {(it.tag, it.image.id) for it in listed.suggestions} == {
        (colour, image_id) for colour, ids in untagged.items() for image_id in ids
    }
    confidences = [it.confidence for it in listed.suggestions]
    assert confidences == sorted(confidences, reverse=True)
    assert collection.suggestions(offset=4, k=3).suggestions == listed.suggestions[4:7]

    confirmed, rejected, plain = untagged["red"]
    collection.edit(rejected, reject_tags=["red"])
    taught = suggested(collection, plain)
    step = collection.accept_suggestions(min(confidences), tag="Red")
    assert step.images == 2
    assert collection.get(confirmed).bulk_tags == ["red"]
    assert (counts(collection)["red"], collection.suggestions(tag="red").total) == (10, 0)
    assert suggested(collection, plain) == taught, "what was accepted in bulk does not teach"

    collection.edit(confirmed, add_tags=["red"])
    assert [(it.step, it.images) for it in collection.bulk_steps()] == [(step.step, 1)]
    assert collection.undo(step.step) == 1
    assert [collection.get(it).tags for it in untagged["red"]] == [["red"], [], []]
    assert [it.image.id for it in collection.suggestions(tag="red").suggestions] == [plain]


def test_only_unreviewed_images_are_offered_for_review(collection, untagged):
    offered = [image.id for image in collection.to_review(5)]
    assert len(set(offered)) == 5
    assert set(offered) <= {image_id for ids in untagged.values() for image_id in ids}


def test_tags_match_in_any_case_and_normal_form_and_keep_their_spelling(collection, colours):
    spellings = ["Dänemark", "Dänemark", unicodedata.normalize("NFD", "DÄNEMARK")]
    for image_id, spelling in zip(colours["red"], spellings, strict=False):
        assert collection.edit(image_id, add_tags=[spelling]).tags == ["red", spelling]
    assert counts(collection)["Dänemark"] == 3
    assert collection.images(tag="dänemark").total == 3
    assert collection.edit(colours["red"][2], remove_tags=["dänemark"]).tags == ["red"]


def test_tags_are_renamed_merged_and_deleted_everywhere(stack, collection, colours, untagged):
    stack.client.wait(collection.declare_tags(["green", "a/b"]))
    stack.client.wait(collection.suggest())
    collection.edit(colours["red"][0], reject_tags=["green"])
    collection.edit(colours["blue"][0], add_tags=["green"])

    collection.rename_tags(["GREEN", "blue"], "Cool")
    assert counts(collection) == {"Cool": 16, "red": 8, "a/b": 0}
    assert collection.get(colours["blue"][0]).tags == ["Cool"]
    assert collection.get(colours["red"][0]).rejected_tags == ["Cool"]
    assert collection.suggestions(tag="cool").total == 6

    collection.delete_tags(["cool", "a/b"])
    assert counts(collection) == {"red": 8}
    assert collection.suggestions().total == 3
    with pytest.raises(NotFound, match="no tag 'cool'"):
        collection.rename_tags(["cool"], "warm")


def test_the_client_never_splits_a_string_into_letters(collection, tmp_path):
    for call in (
        lambda: collection.add(tmp_path, tags="beach"),
        lambda: collection.declare_tags("dog"),
        lambda: collection.delete_tags("dog"),
        lambda: collection.rename_tags("dog", "cat"),
    ):
        with pytest.raises(ValidationError):
            call()


def test_a_mistyped_tag_is_not_accepted_in_silence(collection, colours):
    assert collection.accept_suggestions(0.5, "red").images == 0
    with pytest.raises(NotFound, match="no tag 'rde'"):
        collection.accept_suggestions(0.5, "rde")
