"""An action changes the picture that was meant, however quick the hand or slow the service."""

import re

from playwright.sync_api import expect

from tests.support.stack import eventually
from tests.support.web import PHONE, answer, expect_tiles, hold_requests, look_at, tile, verdicts


def test_a_key_acts_on_the_picture_with_the_focus_ring(visit, collection, suggested):
    page = visit(collection, "/review", tag="red")
    tile(page, suggested[0]).locator("a").focus()
    for key in ("Space", "ArrowRight", "Space", "ArrowRight", "a", "r"):
        page.keyboard.press(key)
    expect(page.get_by_text("Rejected “red”")).to_be_visible()
    assert verdicts(collection, suggested) == (set(suggested[:2]), {suggested[2]})
    expect(tile(page, suggested[3]).locator("a")).to_be_focused()

    release = hold_requests(page, "**/images", "PATCH")
    for image_id, key in ((suggested[3], "a"), (suggested[5], "r")):
        tile(page, image_id).click()
        page.keyboard.press(key)
    expect_tiles(page, [suggested[4]])
    release()
    expect(page.get_by_text(f"for {collection.get(suggested[5]).name}")).to_be_visible()
    accepted, rejected = verdicts(collection, suggested)
    assert (accepted, rejected) == ({*suggested[:2], suggested[3]}, {suggested[2], suggested[5]})


def slow_double_click(page, control, until):
    """The second click comes once the first has taken effect."""
    control.hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        until()
    page.wait_for_timeout(300)  # for a request that must not come


def test_a_double_click_spares_what_slides_under_the_pointer(visit, stack, collection, pairs):
    stack.client.wait(collection.find_duplicates())
    page = visit(collection, "/duplicates")
    first = page.get_by_role("button", name="Not duplicates").first
    slow_double_click(page, first, lambda: expect(page.locator(".group")).to_have_count(1))
    assert len(collection.duplicates().groups) == 1

    collection.edit(pairs["green"], add_tags=["a1", "a2"])
    page.goto(f"/?c={collection.name}&image={pairs['green']}")
    remove = page.get_by_role("button", name="Remove a1")
    slow_double_click(page, remove, lambda: expect(remove).to_be_hidden())
    assert collection.get(pairs["green"]).tags == ["a2"]


def test_the_selector_names_the_collection_on_the_screen_after_back(visit, collection):
    page = visit(collection, "/import")
    page.get_by_role("combobox", name="Collection").select_option("default")
    expect(page.get_by_text("into default")).to_be_visible()
    page.go_back()
    expect(page.get_by_text(f"into {collection.name}")).to_be_visible()
    expect(page.get_by_role("combobox", name="Collection")).to_have_value(collection.name)


def test_a_typed_tag_stays_with_its_picture_even_through_a_network_cut(visit, collection, untagged):
    page = visit(collection, options={"refusals": [0]}, image=untagged[5])
    field = page.get_by_role("combobox", name="Add a tag")
    field.fill("half")
    page.get_by_role("button", name="Next image").click()
    expect(page.get_by_role("dialog", name="new-4.jpg")).to_be_visible()
    expect(field).to_have_value("")
    page.get_by_role("button", name="Previous image").click()
    expect(field).to_have_value("half")

    page.route("**/images", lambda route: route.abort())
    page.evaluate("const wait = setTimeout; setTimeout = (run, ms) => wait(run, ms / 10); 0")
    for tag in ("quay", "crane"):
        field.fill(tag)
        field.press("Enter")
    page.get_by_role("button", name="Next image").click()
    failures = page.locator(".toast.bad")
    expect(failures).to_contain_text([f"add “{it}” to new-5.jpg" for it in ("quay", "crane")])
    expect(field).to_have_value("")
    look_at(page, "failures")

    page.unroute("**/images")
    for _ in range(2):
        failures.get_by_role("button", name="Try again").first.click()
    eventually(lambda: set(collection.get(untagged[5]).tags) == {"quay", "crane"})
    assert collection.get(untagged[4]).tags == []


def test_undo_leaves_a_tag_that_the_picture_got_elsewhere(visit, collection, suggested):
    page = visit(collection, "/review", tag="red")
    for image_id in suggested[:3]:
        tile(page, image_id).click()
    release = hold_requests(page, "**/images", "PATCH")
    page.keyboard.press("a")
    collection.edit(suggested[0], add_tags=["red"])
    collection.delete(suggested[1])  # which must not fail the others
    release()
    expect(page.get_by_text("Accepted “red” for 1 image")).to_be_visible()
    assert verdicts(collection, suggested)[0] == {suggested[0], suggested[2]}

    page.keyboard.press("u")
    expect_tiles(page, suggested[2:])
    assert verdicts(collection, suggested) == ({suggested[0]}, set())


def test_typed_tags_are_split_alike_everywhere_and_respell_nothing(visit, collection, colours):
    collection.edit(colours["blue"][0], add_tags=["Smith, Jo"])
    page = visit(collection, options={"refusals": [422]}, image=colours["green"][0])
    field = page.get_by_role("combobox", name="Add a tag")
    for typed in ("RED, sky", "smith, jo", "x" * 5_000):
        field.fill(typed)
        field.press("Enter")
    expect(page.locator(".toast.bad")).to_contain_text(re.compile(r"at most [\d,]+ characters"))
    expect(page.locator(".toast.bad")).not_to_contain_text("edits.0")
    assert set(collection.get(colours["green"][0]).tags) == {"green", "red", "sky", "Smith, Jo"}
    assert {it.tag for it in collection.tags()} == {"blue", "green", "red", "sky", "Smith, Jo"}


def test_the_tag_dialog_stays_usable_on_a_phone_and_gives_the_focus_back(
    visit, collection, colours
):
    page = visit(collection, options=PHONE)
    first = page.locator(".tile > a").first
    first.focus()
    page.keyboard.press("Space")
    page.get_by_role("button", name="Tag", exact=True).click()
    page.keyboard.type("e")
    expect(page.get_by_role("option", name="green")).to_be_visible()
    options, buttons = (
        page.locator(f".question {it}").bounding_box() for it in (".options", ".tools")
    )
    assert 0 <= options["y"] < options["y"] + options["height"] <= buttons["y"]
    look_at(page, "tag-dialog")
    answer(page, "Add")
    expect(first).to_be_focused()


def test_the_viewer_zooms_to_the_pointer_and_shows_the_original(visit, collection, pairs):
    page = visit(collection, image=pairs["green"])
    frame = page.locator(".frame")
    fitted = frame.bounding_box()
    page.mouse.move(fitted["x"] + 0.75 * fitted["width"], fitted["y"] + 0.5 * fitted["height"])
    page.mouse.wheel(0, -600)
    expect(frame.locator("img[src$=original]")).to_have_js_property("naturalWidth", 640)
    zoomed = frame.bounding_box()
    assert zoomed["width"] > 3 * fitted["width"]
    assert abs(zoomed["x"] + 0.75 * zoomed["width"] - fitted["x"] - 0.75 * fitted["width"]) < 5

    page.mouse.down()
    page.mouse.move(
        fitted["x"] + 0.75 * fitted["width"] + 100, fitted["y"] + 0.5 * fitted["height"]
    )
    page.mouse.up()
    assert abs(frame.bounding_box()["x"] - zoomed["x"] - 100) < 2
    page.keyboard.press("0")
    assert frame.bounding_box() == fitted


def test_fingers_swipe_to_the_next_picture_and_pinch_to_zoom(visit, collection, untagged):
    page = visit(collection, options=PHONE, image=untagged[5])
    devtools = page.context.new_cdp_session(page)

    def touch(*moments):
        for at, places in enumerate([*moments, []]):
            kind = "touchEnd" if not places else "touchMove" if at else "touchStart"
            fingers = [{"x": x, "y": 230, "id": finger} for finger, x in enumerate(places)]
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    expect(page.get_by_role("button", name="Next image")).to_be_visible()
    touch([260], [200], [110])
    expect(page.get_by_role("dialog", name="new-4.jpg")).to_be_visible()
    fitted = page.locator(".frame").bounding_box()["width"]
    touch([160, 200], [140, 220], [120, 240])
    assert page.locator(".frame").bounding_box()["width"] > 2.5 * fitted
