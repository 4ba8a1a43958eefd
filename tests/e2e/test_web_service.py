"""Status, keys, the trash and the first steps, in a real browser."""

import re

from playwright.sync_api import expect

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import COLOURS, jpeg
from tests.support.watching import write
from tests.support.web import answer, expect_tiles, look_at, stopped, tile


def test_status_shows_a_failed_import_with_its_causes_and_a_hanging_redis(visit, stack, collection):
    [item] = stack.upload(collection, [b"not one"], [ManifestEntry(name="broken.jpg")])
    page = visit(collection, "/status", {"refusals": [503]})
    task = page.get_by_role("list", name="Recent tasks").get_by_role("listitem").first
    expect(task).to_contain_text("Failed")
    task.get_by_role("button", name="1 failed").click()
    expect(page.get_by_role("list", name="Failures")).to_have_text(f"broken.jpg{item.error}")
    page.get_by_role("list", name="Failures").scroll_into_view_if_needed()
    look_at(page, "task-failures")

    expect(page.get_by_text("All is well")).to_be_visible()
    with stopped(stack.pids()["redis"]):
        expect(page.get_by_text("No answer yet")).to_be_visible()
    expect(page.get_by_text("All is well")).to_be_visible()


def test_review_says_why_its_job_waits(visit, stack, collection, untagged):
    page = visit(collection, "/review")
    with stopped(stack.pids()["clusterer"]):
        page.get_by_role("button", name="Suggest tags").click()
        expect(page.get_by_role("alert")).to_contain_text("No clusterer is running")
    expect(page.get_by_role("heading", name="Is this “red”?")).to_be_visible()


def test_a_key_is_made_shown_once_and_revoked(visit, stack, collection):
    page = visit(collection, "/keys")
    page.get_by_role("button", name="New key").click()
    page.get_by_label("Who or what").fill("<shop>")
    page.locator(".question").get_by_label("Collection").select_option(collection.name)
    look_at(page, "new-key")
    answer(page, "Make the key")
    http = stack.http_with(page.get_by_label("The new key").input_value())
    url = f"/api/v1/collections/{collection.name}"
    assert (http.get(url).status_code, http.post(f"{url}/recluster").status_code) == (200, 403)
    look_at(page, "keys")

    page.reload()
    page.get_by_role("button", name="Revoke <shop>").click()
    expect(page.get_by_label("The new key")).to_be_hidden()
    answer(page, "Revoke")
    assert http.get(url).status_code == 401


def test_images_tags_and_collections_come_back_from_the_trash(visit, stack, collection, colours):
    blue = colours["blue"][::-1]
    page = visit(collection, tag="blue")
    for is_undone in (True, False):
        expect_tiles(page, blue)
        for image_id in blue[:3]:
            tile(page, image_id).click(modifiers=["Shift"])
        page.get_by_role("button", name="Delete").click()
        answer(page, "Delete")
        expect_tiles(page, blue[3:])
        if is_undone:
            page.get_by_role("button", name="Undo").click()
    collection.delete_tags(["green"])
    other = stack.client.create_collection(f"{collection.name} too", ["haar"])
    other.drop()

    page.get_by_role("link", name="Trash").click()
    expect(tile(page, blue[0]).locator("img")).to_have_js_property("naturalWidth", 192)
    tile(page, blue[0]).click()
    look_at(page, "trash")
    page.get_by_role("group", name="Selection").get_by_role("button", name="Restore").click()
    page.get_by_role("link", name="Tags").click()
    expect(page.get_by_role("button", name="Restore “green”")).to_be_visible()
    look_at(page, "trash-tags")
    page.get_by_role("button", name="Restore “green”").click()
    expect(page.get_by_role("heading", name="No deleted tags")).to_be_visible()
    page.get_by_role("link", name="Images").click()
    page.get_by_role("button", name="Empty the trash").click()
    expect(page.get_by_text("This erases 2 images")).to_be_visible()
    answer(page, "Empty the trash")
    expect(page.get_by_role("heading", name="No deleted images")).to_be_visible()
    assert {it.tag: it.images for it in collection.tags()} == {"red": 8, "green": 8, "blue": 6}

    page.get_by_role("link", name="Collections").click()
    page.get_by_role("button", name=f"Restore {other.name}").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Collection")).to_have_value(other.name)
    page.goto("about:blank")
    other.drop()


def test_the_first_steps_lead_from_a_folder_to_an_accepted_suggestion(visit, collection, tmp_path):
    files = {f"{it}/{seed}.jpg": jpeg([seed, len(it)], it) for it in COLOURS for seed in range(8)}
    page = visit(collection)
    guide = page.get_by_role("region", name="First steps")
    expect(guide).to_be_visible()
    look_at(page, "first-steps")
    guide.get_by_role("link", name="Watch a folder").click()
    page.get_by_label("Its path").fill(str(write(tmp_path / "photos", files)))
    page.keyboard.press("Enter")
    expect(page.get_by_text("24 files")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)
    page.get_by_role("link", name="View the images").click()

    guide.get_by_role("link", name="Tag some pictures").click()
    expect(page.get_by_text("Tagging these pictures teaches")).to_be_visible()
    look_at(page, "first-tags")
    for colour in COLOURS:
        for picture in page.get_by_role("link", name=f"{colour}/").all()[:4]:
            picture.focus()
            page.keyboard.press("Space")
        page.get_by_role("button", name="Tag", exact=True).click()
        page.keyboard.type(colour)
        answer(page, "Add")
    guide.get_by_role("button", name="Work them out").click()
    guide.get_by_role("link", name=re.compile("^Check")).click()
    expect(page.get_by_role("heading", name="Is this")).to_be_visible()
    page.locator(".tile").first.click()
    page.keyboard.press("a")
    expect(page.get_by_text("Accepted")).to_be_visible()
    assert sum(it.images for it in collection.tags()) == 13

    page.get_by_role("link", name="Library").click()
    expect(page.get_by_text("24 images")).to_be_visible()
    expect(guide).to_be_hidden()
