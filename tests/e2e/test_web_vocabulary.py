"""The tree of tags, bulk steps and trust, in a real browser."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.web import answer, look_at

KEYWORDS = "Colours\n\tcool\n\t\tteal\n\t\t\t{<b>sea green}\n"


def test_a_tree_is_imported_rearranged_undone_and_exported(visit, collection, colours):
    page = visit(collection, "/vocabulary")
    names = page.locator(".tree td:first-child a")
    page.get_by_role("button", name="Import list").click()
    listed = {"name": "list.txt", "mimeType": "text/plain", "buffer": KEYWORDS.encode("utf-16")}
    page.get_by_label("Keyword list", exact=True).set_input_files(listed)
    answer(page, "Import")
    page.get_by_role("button", name="Move blue").click()
    page.get_by_role("combobox", name="Below", exact=True).fill("colours|cool")
    answer(page, "Move")
    expect(names).to_have_text(["Colours", "cool", "blue", "teal", "green", "red"])
    expect(page.get_by_role("row", name="Tags below Colours|cool")).to_contain_text("8")
    page.get_by_role("button", name="Synonyms of red").click()
    page.get_by_label("Synonyms, one a line").fill("scarlet\nruby")
    answer(page, "Save")
    expect(page.get_by_text("scarlet, ruby")).to_be_visible()
    look_at(page, "vocabulary-tree")

    page.get_by_role("button", name="Tags below Colours|cool").click()
    expect(names).to_have_text(["Colours", "cool", "green", "red"])
    page.get_by_label("Find a tag").fill("<b>sea")
    expect(names).to_have_text(["Colours|cool|teal"])
    page.get_by_label("Find a tag").fill("")
    page.get_by_role("button", name="Delete Colours", exact=True).click()
    expect(page.get_by_text("It and all the tags below it come off 8 images")).to_be_visible()
    answer(page, "Delete")
    expect(names).to_have_text(["green", "red"])
    page.keyboard.press("Control+z")
    expect(names).to_have_count(4)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export list").click()
    assert Path(saved.value.path()).read_text() == collection.export_keywords()


def test_bulk_steps_say_what_they_did_and_a_double_click_undoes_one(visit, collection, suggested):
    confidences = [it.confidence for it in collection.suggestions(tag="red").suggestions]
    for image_id in suggested[3:]:
        collection.edit(image_id, reject_tags=["red"])
    first = collection.accept_suggestions(0.4, "red")
    for image_id in suggested[3:]:
        collection.edit(image_id, unreject_tags=["red"])
    collection.accept_suggestions(min(confidences), "red")

    page = visit(collection, "/vocabulary")
    steps = page.locator("[data-part=steps] li")
    expect(steps.last).to_contain_text("red3 images · from 40%")
    expect(steps.last.locator("img")).to_have_count(3)
    look_at(page, "vocabulary-steps")
    steps.first.get_by_role("button", name="Undo").dblclick(delay=150)
    expect(steps).to_have_count(1)
    assert [it.step for it in collection.bulk_steps()] == [first.step]


def test_review_tells_how_far_a_tag_can_be_trusted(visit, collection, suggested):
    page = visit(collection, "/review", tag="red")
    expect(page.get_by_text(collection.trust("red")[0].summary)).to_be_visible()
    look_at(page, "review-trust")
