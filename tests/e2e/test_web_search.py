"""Each kind of search, and the viewer, in a real browser."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded, jpeg, scene
from tests.support.web import SCREENS, look_at

PASTE = """([bytes, name]) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def expect_results(page, answer):
    """The page starts with what the API answers to the query that the test meant."""
    assert answer.results
    for place, result in enumerate(answer.results[:6]):
        expect(page.locator(".tile").nth(place)).to_have_attribute("data-id", result.id)


def press_on_tile(page, image_id, name):
    tile = page.locator(f".tile[data-id='{image_id}']")
    tile.hover()
    tile.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def with_words(stack):
    created = stack.client.create_collection("words & pictures?")
    yield created
    created.drop()


def test_words_find_a_picture_and_the_search_has_a_link(stack, with_words, visit):
    names = ["red", "green", "blue"]
    items = stack.upload(
        with_words, [jpeg(1, it) for it in names], [ManifestEntry(name=it) for it in names]
    )
    page = visit(with_words)
    expect(page.locator(".tile")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("green shapes\n")
    expect(page.locator(".tile img").first).to_have_attribute("alt", "green")

    page.reload()
    expect(page.locator(".tile img").first).to_have_attribute("alt", "green")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("green shapes")

    page.goto(f"/?{urlencode({'c': with_words.name, 'like': items[0].id, 'q': 'at night'})}")
    by_content = page.get_by_role("link", name="Content", exact=True)
    expect(by_content).to_have_attribute("href", re.compile("q=at"))


def test_more_like_this_follows_the_mode_the_marks_the_filters_and_the_history(
    visit, collection, colours
):
    page, query = visit(collection), {"like": [colours["red"][0]]}
    press_on_tile(page, colours["red"][0], "More like this")
    page.get_by_role("button", name="Show looser matches").click()
    page.reload()  # so that the links keep them too
    expect_results(page, by_colour := collection.search(**query))
    best = by_colour.annotations[0]
    expect(page.get_by_role("list", name="Suggested tags")).to_contain_text(
        re.compile(rf"{best.tag}\d+%")
    )

    page.get_by_role("link", name="Texture", exact=True).click()
    query["descriptor"] = "haar"
    expect_results(page, by_texture := collection.search(**query))
    assert by_texture.results[:6] != by_colour.results[:6]

    press_on_tile(page, colours["green"][0], "Refine: more like this")
    query["like"].append(colours["green"][0])
    expect(page.locator(".marks li")).to_have_count(1)
    press_on_tile(page, colours["red"][1], "Refine: less like this")
    query["unlike"] = [colours["red"][1]]
    expect(page.locator(".marks li")).to_have_count(2)
    expect_results(page, collection.search(**query))

    page.get_by_role("combobox", name="With tag").fill("bl")
    page.get_by_role("option", name="blue").click()
    expect(page.locator(".tile")).to_have_count(8)
    expect_results(page, collection.search(**query, tags=["blue"]))

    for _ in range(4):
        page.go_back()
    expect_results(page, by_colour)
    page.go_forward()
    expect_results(page, by_texture)


def test_a_pasted_image_can_be_cropped_and_outlasts_a_reload(visit, collection, colours):
    halves = Image.new("RGB", (384, 144))
    halves.paste(scene(50, "red"), (0, 0))
    halves.paste(scene(51, "blue"), (192, 0))
    query = encoded(halves, "PNG")
    page = visit(collection)
    expect(page.locator(".tile").first).to_be_visible()
    page.evaluate(PASTE, [list(query), "pasted.png"])
    expect_results(page, collection.search(query))

    box = page.get_by_role("application").bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"] + box["height"] + 30)
    page.mouse.up()
    expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile("^blue/"))
    crop = [float(edge) for edge in parse_qs(urlsplit(page.url).query)["crop"][0].split(",")]
    assert crop == pytest.approx([0.6, 0, 1, 1], abs=0.03)

    page.reload()
    expect_results(page, collection.search(query, crop=crop))
    page.get_by_role("application").focus()
    for key in ["ArrowLeft"] * 12 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile("^red/"))
    assert collection.info().images == 24

    elsewhere = visit(collection, file=parse_qs(urlsplit(page.url).query)["file"][0])
    expect(elsewhere.get_by_text("The query image is not in this browser")).to_be_visible()


def test_asking_for_copies_of_a_dropped_crop_shows_the_matched_region(
    visit, stack, collection, tmp_path
):
    whole = scene(7, "green", (768, 576))
    [original, _] = stack.upload(collection, [encoded(whole), jpeg(8, "green", (768, 576))])
    whole.crop((192, 0, 768, 432)).save(part := tmp_path / "part.jpg")
    page = visit(collection)
    expect(page.locator(".tile")).to_have_count(2)
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(part)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 400, "data": data})
    page.get_by_label("Only copies").check()

    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator(".tile")).to_have_attribute("data-id", original.id)
    tile, region = (page.locator(it).bounding_box() for it in (".tile", ".tile .region"))
    assert (region["x"] - tile["x"]) / tile["width"] == pytest.approx(0.25, abs=0.04)
    assert region["height"] / tile["height"] == pytest.approx(0.75, abs=0.04)

    page.set_viewport_size(SCREENS["phone"])
    look_at(page, "copies")
    tile, label = (page.locator(it).bounding_box() for it in (".tile", ".tile .badge"))
    assert label["height"] < 0.25 * tile["height"]


def test_the_viewer_shows_a_tiff_and_edits_downloads_and_deletes_it(
    visit, stack, collection, colours
):
    markup = '<img src=x onerror="alert(1)">'
    tiff = encoded(scene(60, "blue", (900, 600)), "TIFF")
    entry = ManifestEntry(name=f"{markup}.tif", tags=[markup], attributes={"box": markup})
    [item] = stack.upload(collection, [tiff], [entry])
    page = visit(collection, options={"refusals": [404]})
    page.locator(".tile a").first.click()
    viewer = page.get_by_role("dialog", name=entry.name)
    expect(viewer.locator("img[src*=preview]")).to_have_js_property("naturalWidth", 900)
    expect(viewer.get_by_role("list", name="Tags")).to_have_text(markup)
    expect(viewer.get_by_role("definition")).to_have_text(markup)

    viewer.get_by_role("button", name="Accept blue").click()
    viewer.get_by_role("combobox", name="Add a tag").fill("gr")
    expect(viewer.get_by_role("option", name="green")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    viewer.get_by_role("button", name=f"Remove {markup}").click()
    expect(viewer.get_by_role("list", name="Tags")).to_have_text("bluegreen")
    assert collection.get(item.id).tags == ["blue", "green"]

    with page.expect_download() as download:
        viewer.get_by_role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == tiff

    viewer.get_by_role("button", name="Delete").click()
    page.keyboard.press("Escape")
    assert collection.look_up([item.id])
    viewer.get_by_role("button", name="Delete").click()
    page.locator(".question").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog", name="7.jpg")).to_be_visible()
    assert not collection.look_up([item.id])
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("dialog", name="6.jpg")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="blue/6.jpg")).to_be_focused()
    expect(page.get_by_text("24 images")).to_be_visible()


def test_a_long_list_loads_as_it_scrolls_keeps_few_tiles_and_is_found_again(
    visit, stack, collection
):
    items = stack.upload(collection, [jpeg(seed, size=(48, 32)) for seed in range(130)])
    page = visit(collection, options={"viewport": {"width": 360, "height": 400}})
    expect(page.get_by_text("130 images")).to_be_visible()
    asked = page.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
    assert len([it for it in asked if it.endswith("/search")]) == 1

    oldest = page.locator(f".tile[data-id='{items[0].id}']")
    for _ in range(100):
        page.mouse.wheel(0, 2_000)
        page.wait_for_timeout(50)
        if oldest.count():
            break
    oldest.scroll_into_view_if_needed()
    assert page.locator(".tile").count() < 50

    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("heading", name="No suggestions to review")).to_be_visible()
    page.go_back()
    expect(oldest).to_be_in_viewport()


def test_a_long_press_starts_a_selection_on_a_touch_screen(visit, collection, colours):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = visit(collection, options=phone, like=colours["red"][0], looser=True)
    expect(page.get_by_role("application")).to_be_visible()
    box = page.locator(".tile").first.bounding_box()
    finger = [{"x": box["x"] + 60, "y": box["y"] + 60}]
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": finger})
    expect(page.get_by_text("1 selected")).to_be_visible()
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.get_by_role("button", name="Refine: less like this")).to_be_visible()
    page.locator(".tile > a").nth(1).tap()
    expect(page.get_by_text("2 selected")).to_be_visible()


def test_a_phone_names_the_collection_and_leads_to_the_others(visit, collection):
    page = visit(collection, options={"viewport": {"width": 390, "height": 800}})
    page.get_by_role("button", name="More", exact=True).click()
    page.get_by_role("link", name="Vocabulary").click()
    expect(page.get_by_role("heading", name="Vocabulary")).to_be_visible()
    expect(page.get_by_role("link", name="Vocabulary")).to_be_hidden()
    page.get_by_role("button", name=collection.name).click()
    expect(page.get_by_role("combobox", name="Collection")).to_have_value(collection.name)
