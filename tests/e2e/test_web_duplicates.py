"""The Duplicates page in a real browser, and the command beside it."""

import json
import re

from playwright.sync_api import expect

from tests.benchmarks.pairs import saved, screenshot
from tests.support.watching import photo, write
from tests.support.web import answer, look_at


def test_copies_are_settled_with_the_latest_tags_or_dismissed_and_both_are_undone(
    visit, collection, pairs
):
    page = visit(collection, "/duplicates", kind="copies")
    green, blue = (page.locator(".group", has_text=f"{it}-s") for it in ("green", "blue"))
    expect(green.get_by_role("listitem")).to_contain_text(
        [
            re.compile("Suggested keeper.*640 × 480.*the most detail"),
            re.compile("320 × 240.*smaller"),
        ]
    )
    look_at(page, "duplicates")

    green.get_by_role("button", name="Delete 1, keep 1").click()
    collection.edit(pairs["green-s"], add_tags=["late"])
    answer(page, "Delete")
    expect(green).to_be_hidden()
    keeper = collection.get(pairs["green"])
    assert (keeper.names, keeper.tags) == (["green", "green-s"], ["small", "late"])
    page.get_by_role("button", name="Undo").click()
    expect(green).to_be_visible()

    blue.get_by_role("button", name="Not duplicates").click()
    expect(blue).to_be_hidden()
    page.get_by_role("link", name="Dismissals").click()
    expect(page.get_by_text("Kept apart from each other")).to_be_visible()
    look_at(page, "dismissals")
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_role("link", name="Copies 2")).to_be_visible()


def test_a_changed_digit_is_marked_at_full_size(visit, stack, collection):
    stack.upload(collection, [saved(screenshot(1, it), "PNG") for it in ("1380", "1330")])
    stack.client.wait(collection.find_duplicates())
    page = visit(collection, "/duplicates")
    expect(page.get_by_role("button", name="Delete", exact=True)).to_be_disabled()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("They differ in 1 place.")).to_be_visible()
    page.get_by_role("button", name="Next difference").click()
    for mark in page.locator(".difference").all():
        expect(mark).to_be_in_viewport()
    assert page.locator(".sheet img").first.bounding_box()["width"] == screenshot(1, "").width
    look_at(page, "comparison")


def test_a_copied_folder_is_cleared_after_a_preview(visit, stack, collection, tmp_path):
    files = {f"{folder}/{n}.jpg": photo(n) for folder in ("trip", "trip copy") for n in (1, 2)}
    write(
        tmp_path, files | {"trip/3.jpg": photo(3), "more/3.jpg": photo(3), "more/4.jpg": photo(4)}
    )
    stack.cli("watch", tmp_path, "-c", collection.name)
    page = visit(collection, "/duplicates")
    expect(page.get_by_text(f"all in {tmp_path}/trip too")).to_be_visible()
    look_at(page, "identical")
    page.get_by_role("button", name="Delete these").click()
    expect(page.locator(".question li")).to_contain_text(["trip copy/1.jpg", "trip copy/2.jpg"])
    look_at(page, "preview")
    answer(page, "Delete")
    expect(page.locator(".outcome")).to_contain_text(f"{tmp_path}/trip copy/2.jpg")
    expect(page.locator(".group")).to_have_count(1)

    def run(*arguments):
        return stack.cli("duplicates", "-c", collection.name, *arguments)

    run("prefer", tmp_path / "trip")
    assert re.search(
        r"keep .*trip/3.jpg.*preferred folder\n +spare .*more/3.jpg", run("--last").stdout
    )
    assert "Add --yes" in run("clear", "identical").stderr
    done = json.loads(run("clear", "identical", "--yes", "--json").stdout)
    assert done["left"] == [f"{tmp_path}/more/3.jpg"]
    stack.cli("undo", done["step"], "-c", collection.name)
    assert (
        run("settle", tmp_path / "more/3.jpg", tmp_path / "trip/3.jpg").stdout
        == f"{tmp_path}/trip/3.jpg\n"
    )
