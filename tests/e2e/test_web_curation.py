"""Review, vocabulary, clusters and status, in a real browser."""

import re

from playwright.sync_api import expect

from tests.support.web import answer, look_at


def test_suggestions_are_settled_by_mouse_and_keyboard_and_undone(visit, collection, untagged):
    def verdicts():
        images = collection.look_up(untagged)
        accepted = {it.id for it in images if "red" in it.tags}
        return accepted, {it.id for it in images if "red" in it.rejected_tags}

    page = visit(collection, "/review")
    page.get_by_role("button", name="Suggest tags").click()
    expect(page.get_by_role("heading", name="Is this “red”?")).to_be_visible()
    order = [it.image.id for it in collection.suggestions(tag="red").suggestions]
    assert set(order) == set(untagged)
    tiles = page.locator(".tile > a")

    tiles.nth(0).click()
    tiles.nth(2).click(modifiers=["Shift"])
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(tiles).to_have_count(3)
    tiles.first.focus()
    for key in ("Space", "Shift+ArrowRight", "r"):
        page.keyboard.press(key)
    expect(tiles).to_have_count(1)
    assert verdicts() == (set(order[:3]), set(order[3:5]))

    page.keyboard.press("u")
    page.keyboard.press("u")
    expect(tiles).to_have_count(6)
    assert verdicts() == (set(), set())
    assert [it.get_attribute("data-id") for it in page.locator(".tile").all()] == order

    page.get_by_role("button", name="Accept by confidence").click()
    page.get_by_label("Least confidence").fill("1")
    expect(page.get_by_text("This accepts 6 suggestions.")).to_be_visible()
    answer(page, "Accept")
    expect(page.get_by_role("heading", name="All reviewed")).to_be_visible()
    assert verdicts() == (set(order), set())
    page.get_by_role("link", name="Vocabulary").click()
    page.get_by_role("main").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="Accepted by confidence")).to_be_hidden()
    assert verdicts() == (set(), set())


def test_the_library_offers_what_would_teach_most(visit, collection, untagged):
    page = visit(collection)
    page.get_by_role("button", name="Tag these next").click()
    expect(page.locator(".tile")).to_have_count(len(untagged))
    offered = [it.get_attribute("data-id") for it in page.locator(".tile").all()]
    assert offered == [it.id for it in collection.to_review()]


def test_tags_are_added_merged_and_deleted(visit, collection, colours):
    page = visit(collection, "/vocabulary")
    page.get_by_role("button", name="Add tags").click()
    page.get_by_label("Tags, one a line").fill("Smith, Jo\n\n<i>\n")
    answer(page, "Add")
    expect(page.get_by_role("link", name="<i>")).to_be_visible()

    page.get_by_role("button", name="Rename or merge green").click()
    page.get_by_role("combobox", name="New name").fill("blue")
    page.keyboard.press("Enter")
    answer(page, "Merge")
    expect(page.get_by_role("row", name="blue")).to_contain_text("16")
    page.get_by_role("button", name="Delete red").click()
    answer(page, "Delete")
    expect(page.get_by_text("3 tags")).to_be_visible()
    assert {it.tag: it.images for it in collection.tags()} == {"blue": 16, "Smith, Jo": 0, "<i>": 0}


def test_a_cluster_opens_and_its_images_are_tagged(visit, stack, collection, colours):
    stack.client.wait(collection.recluster(k=3))
    largest = collection.clusters().clusters[0]
    members = {it.id for it in collection.images(cluster=largest.id).images}
    page = visit(collection, "/explore")
    page.locator(".mosaic a").first.click()
    expect(page.get_by_role("heading", name=", ".join(largest.tags), exact=True)).to_be_visible()

    page.get_by_role("button", name="Select all").click()
    page.get_by_role("button", name="Tag", exact=True).click()
    page.keyboard.type("chosen\n")
    expect(page.get_by_text(f"Tagged {largest.size} images")).to_be_visible()
    assert {it.id for it in collection.images(tag="chosen").images} == members

    stack.client.wait(collection.recluster(k=2))
    page.reload()
    expect(page.get_by_role("heading", name="This cluster is gone")).to_be_visible()


def test_the_status_page_reclusters_and_manages_collections(visit, stack, collection, colours):
    page = visit(collection, "/status", {"refusals": [404]})
    expect(page.get_by_role("list", name="Workers")).to_contain_text("Searcher")
    expect(page.get_by_role("list", name="Workers")).to_contain_text(
        collection.name, timeout=30_000
    )
    version = collection.clusters().version
    page.get_by_role("button", name="Recluster now").click()
    expect(page.get_by_text("The clusters are refitted")).to_be_visible()
    assert collection.clusters().version > version

    name = "Größe #1 & <more>"
    page.get_by_role("button", name="New collection").click()
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("checkbox", name="Texture", exact=True).uncheck()
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="No images here yet")).to_be_visible()
    assert "haar" not in stack.client.collection(name).info().descriptors

    page.get_by_role("link", name="Status").click()
    page.get_by_role("button", name=f"Delete {name}").click()
    page.get_by_label("Type its name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_url("**/trash?c=default&show=collections")
    assert name not in [it.name for it in stack.client.collections()]

    page.get_by_role("link", name="API").click()
    paths = stack.http.get("/openapi.json").json()["paths"]
    expect(page.locator(".method")).to_have_count(sum(map(len, paths.values())))
    page.get_by_text("Search by image, by stored images").click()
    expect(page.get_by_text("without_tags").first).to_be_visible()


def test_a_read_only_key_for_one_collection_sees_it_and_no_way_to_change_it(
    new_page, stack, collection, colours
):
    issued = stack.client.issue_key("guest", read_only=True, collection=collection.name)
    page = new_page(refusals=[401, 403])
    page.goto("/")
    page.get_by_label("Key").fill(issued.key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("24 images")).to_be_visible()
    expect(page.locator("#collection option")).to_have_text([collection.name])
    expect(page.get_by_role("link", name="Import")).to_be_hidden()
    page.locator(".tile a").first.click()
    expect(page.get_by_role("link", name="Download the original")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Delete|Remove"))).to_have_count(0)

    page.goto("/folders")
    expect(page.get_by_role("heading", name="No folder is watched")).to_be_visible()
    page.get_by_role("link", name="Trash").click()
    expect(page.get_by_role("heading", name="No deleted images")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    expect(page.get_by_role("link", name=re.compile("Keys|Collections"))).to_have_count(0)

    assert page.goto("/?c=default").status == 403
    expect(page.get_by_text("This key is limited to the collection")).to_be_visible()
    stack.client.revoke_key(issued.id)


def test_a_page_that_fails_says_why_and_can_be_tried_again(visit, collection, colours):
    page = visit(collection, "/import", {"refusals": [500]})
    failure = {"status": 500, "json": {"detail": "The searcher failed."}}
    page.route("**/search", lambda route: route.fulfill(**failure), times=1)
    page.get_by_role("navigation").get_by_role("link", name="Library").click()
    expect(page.get_by_role("alert")).to_contain_text("The searcher failed.")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("24 images")).to_be_visible()


def test_static_files_are_revalidated_and_pages_allow_only_their_own_scripts(stack):
    first = stack.http.get("/static/app.css")
    again = stack.http.get("/static/app.css", headers={"If-None-Match": first.headers["ETag"]})
    assert (first.headers["Cache-Control"], again.status_code) == ("no-cache", 304)
    assert "script-src 'self';" in stack.http.get("/").headers["Content-Security-Policy"]


def test_no_page_has_a_serious_accessibility_fault_or_is_wider_than_the_screen(
    visit, stack, collection, colours, untagged, pairs
):
    for task in (collection.suggest(), collection.find_duplicates(), collection.recluster(k=3)):
        stack.client.wait(task)
    page, red = visit(collection), colours["red"]
    for name, (address, landmark) in {
        "library": ("/?", ".tile"),
        "results": (f"/?like={red[0]}&more={red[1]}&tag=red&", ".tile"),
        "viewer": (f"/?image={untagged[0]}&", ".suggestions button"),
        "explore": ("/explore?", ".mosaic a"),
        "review": ("/review?", ".tile"),
        "vocabulary": ("/vocabulary?", "td"),
        "duplicates": ("/duplicates?", ".member"),
        "import": ("/import?", ".dropzone"),
        "status": ("/status?", ".rows li"),
        "trash": ("/trash?", ".empty"),
        "docs": ("/docs?", ".method"),
    }.items():
        page.goto(f"{address}c={collection.name}")
        expect(page.locator(landmark).first).to_be_visible()
        if name == "review":
            page.locator(".tile > a").first.click()
        look_at(page, name)
