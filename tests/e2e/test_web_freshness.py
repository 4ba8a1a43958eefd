"""What a page shows is what the service holds, whoever changed it and however one got there."""

from playwright.sync_api import expect

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import jpeg
from tests.support.web import SCREENS, answer, expect_tiles, tile, tile_ids

ALL_TILES = """async () => {
    const seen = new Set();
    for (let still = 0, last; still < 3 || document.querySelector("main .loading"); ) {
        for (const tile of document.querySelectorAll(".tile")) seen.add(tile.dataset.id);
        scrollBy(0, innerHeight);
        await new Promise((done) => setTimeout(done, 20));
        [still, last] = [scrollY === last ? still + 1 : 0, scrollY];
    }
    return [...seen];
}"""


def many(stack, collection, seeds):
    files = [jpeg(seed, size=(48, 32)) for seed in seeds]
    manifest = [ManifestEntry(name=f"{seed}.jpg") for seed in seeds]
    return [it.id for it in stack.upload(collection, files, manifest)]


def test_a_long_list_skips_nothing_and_keeps_its_place(visit, stack, collection):
    ids = many(stack, collection, range(125))
    small = {"viewport": SCREENS["phone"]}
    page = visit(collection, options=small, like=ids[0], without="done", looser=True)
    expect(page.locator(".tile").first).to_be_visible()
    tagged = tile_ids(page)[:12]
    page.locator(".tile > a").first.focus()
    for key in ["Space", *["Shift+ArrowRight"] * 11]:
        page.keyboard.press(key)
    page.get_by_role("button", name="Tag", exact=True).click()
    page.keyboard.type("done")
    answer(page, "Add")
    expect(tile(page, tagged[0])).to_have_count(0)
    page.evaluate("scrollTo(0, 0)")
    assert set(page.evaluate(ALL_TILES)) == set(ids[1:]) - set(tagged)

    page.goto(f"/?c={collection.name}&sort=-added")
    expect(page.get_by_text("125 images")).to_be_visible()
    page.evaluate(ALL_TILES)
    tile(page, ids[2]).click()
    page.reload()
    page.get_by_role("button", name="Next image").click()
    expect(page.get_by_role("dialog", name="1.jpg")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(tile(page, ids[0])).to_be_in_viewport()

    place = tile(page, ids[0]).bounding_box()
    [new] = many(stack, collection, [125])
    expect(page.get_by_text("126 images")).to_be_attached()
    assert tile(page, ids[0]).bounding_box() == place
    until = collection.get(ids[-1]).added
    assert collection.search(added_until=until).total == 125
    page.get_by_role("button", name="Show 1 new image").click()
    expect(tile(page, new)).to_be_in_viewport()


def test_a_picture_that_lost_the_tag_leaves_the_search_and_the_selection(
    visit, collection, colours
):
    page = visit(collection, like=colours["red"][0], tag="blue", looser=True)
    expect(page.locator(".tile")).to_have_count(8)
    tile(page, colours["blue"][0]).click()
    page.get_by_role("button", name="Remove blue").click()
    page.keyboard.press("Escape")
    expect(page.locator(".tile")).to_have_count(7)
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("Control+a")
    expect(page.get_by_text("7 selected")).to_be_visible()


def test_back_shows_the_list_as_it_is_now(visit, collection, colours, suggested):
    page = visit(collection, "/review", tag="red")
    expect_tiles(page, suggested)
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_text("30 images")).to_be_visible()
    page.get_by_role("link", name="Status").click()
    collection.delete(*colours["green"])
    collection.rename_tags(["red"], "crimson")

    page.go_back()
    expect(page.get_by_text("22 images", exact=True)).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="There is no tag “red”")).to_be_visible()
    expect(page.locator(".tile")).to_have_count(0)


def test_a_search_outlives_a_marked_picture_and_names_a_deleted_query(visit, collection, colours):
    query, mark = colours["red"][:2]
    page = visit(collection, options={"refusals": [404]}, like=query, more=mark)
    expect(page.locator(".marks li")).to_have_count(1)
    collection.delete(mark)
    expect(page.locator(".marks li")).to_have_count(0)
    best = collection.search(like=[query]).results[0]
    expect(page.locator(".tile").first).to_have_attribute("data-id", best.id)

    collection.delete(query)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("red/0.jpg is in the trash")


def test_the_selection_and_the_undo_outlast_a_job_and_a_reload(visit, collection, suggested):
    page = visit(collection, "/review", tag="red")
    tile(page, suggested[0]).click()
    page.keyboard.press("r")
    tile(page, suggested[1]).click()
    expect(page.get_by_text("Rejected “red”")).to_be_visible()
    with page.expect_response(lambda it: "/api/v1/tasks/" in it.url):  # asked once it has ended
        page.get_by_role("button", name="Suggest tags").click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    page.reload()
    expect(page.locator(".tile.selected")).to_have_attribute("data-id", suggested[1])
    page.get_by_role("button", name="Undo the last verdict").click()
    expect(page.get_by_text("Undone")).to_be_visible()
    assert collection.get(suggested[0]).rejected_tags == []


def test_review_claims_no_review_that_did_not_happen(visit, collection, colours):
    page = visit(collection, "/review", tag="red")
    expect(page.get_by_role("heading", name="No suggestions of “red”")).to_be_visible()


def test_a_picture_deleted_elsewhere_stays_open_and_takes_no_tag(visit, collection, colours):
    page = visit(collection, options={"refusals": [404]}, image=colours["red"][0])
    expect(page.get_by_role("list", name="Tags")).to_have_text("red")
    collection.edit(colours["red"][0], add_tags=["seen"])
    expect(page.get_by_role("list", name="Tags")).to_have_text("redseen")
    collection.delete(colours["red"][0])
    expect(page.get_by_role("alert")).to_contain_text("has been deleted")
    expect(page.get_by_role("combobox", name="Add a tag")).to_be_hidden()
