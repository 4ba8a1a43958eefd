"""Signing in and importing, in a real browser."""

import json

from playwright.sync_api import expect

from tests.support.exiftool import packet
from tests.support.pictures import encoded, jpeg, scene
from tests.support.watching import write
from tests.support.web import look_at, stopped

LOSE_ONE_ANSWER = """() => {
    const real = fetch;
    window.fetch = async (url, options) => {
        const answer = await real(url, options);
        if (!(options.body instanceof FormData)) return answer;
        window.fetch = real;
        throw new TypeError("Failed to fetch");
    };
}"""


def start_import(page, folder):
    page.get_by_label("Folder to import").set_input_files(folder)
    page.get_by_role("button", name="Start the import").click()


def tags_by_name(collection):
    return {name: sorted(image.tags) for image in collection.export() for name in image.names}


def test_the_printed_link_signs_in_and_an_empty_collection_says_what_to_do(
    new_page, stack, collection
):
    page = new_page(refusals=[401])
    page.goto("/")
    expect(page.get_by_label("Key")).to_be_visible()

    page.goto(stack.link)
    page.get_by_role("combobox", name="Collection").select_option(collection.name)
    expect(page.get_by_role("heading", name="No images here yet")).to_be_visible()
    page.wait_for_url(f"**/?c={collection.name}")
    page.get_by_role("link", name="Import images").click()
    expect(page.get_by_text(f"into {collection.name}")).to_be_visible()

    page.get_by_role("link", name="Status").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()


def test_a_link_leads_to_its_page_after_signing_in(new_page, stack, collection, colours):
    page = new_page(refusals=[401, 404])
    page.goto(f"/?c={collection.name}&tag=red")
    for key in ("mistyped", stack.key):
        page.get_by_label("Key").fill(key)
        page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Remove the filter red")).to_be_visible()

    page.goto("/nowhere")
    expect(page.get_by_text("There is no such page.")).to_be_visible()


def test_a_folder_gives_the_same_names_and_tags_as_with_the_command(visit, collection, tmp_path):
    readable = {
        "a.jpg": jpeg(1),
        "a.xmp": packet(["Zürich", "R&D"]) + b"\0\0",
        "trip/b.TIF": encoded(scene(2), "TIFF"),
        "trip/b.TIF.xmp": packet(["lake"]),
        "trip/no extension": jpeg(3),
    }
    clutter = {
        "._a.jpg": b"\0\5\26\7",
        "Thumbs.db": b"x",
        "clip.mov": b"x",
        "clip.thm": jpeg(4),
        "notes.txt": b"x",
        "@eaDir/a.jpg": jpeg(5),
        ".cache/c.jpg": jpeg(6),
    }
    folder = write(tmp_path / "photos", readable | clutter)
    page = visit(collection, "/import")
    start_import(page, folder)
    expect(page.get_by_role("heading", name="Import finished")).to_be_visible()

    imported = tags_by_name(collection)
    assert imported == {"a.jpg": ["R&D", "Zürich"], "trip/b.TIF": ["lake"], "trip/no extension": []}
    collection.delete(*(image.id for image in collection.export()))
    collection.add(folder)
    assert tags_by_name(collection) == imported


def test_a_large_folder_goes_in_batches_past_a_busy_service_and_names_each_failure(
    visit, stack, collection, tmp_path
):
    files = {f"set/{seed}.jpg": jpeg(seed % 5) for seed in range(60)} | {"broken.jpg": b"not one"}
    page = visit(collection, "/import", {"refusals": [422, 503]})
    busy = json.dumps({"detail": "The extractors are behind."})
    page.route("**/images", lambda route: route.fulfill(status=503, body=busy), times=1)
    page.get_by_label("Tags for all of them").fill("archive, 1987 ,")
    page.get_by_label("name of its folder").check()
    start_import(page, write(tmp_path / "scans", files))

    expect(page.get_by_text("The extractors are behind.")).to_be_visible()
    expect(page.get_by_text("5 added · 55 already here · 1 failed")).to_be_visible()
    [refused] = stack.upload(collection, [files["broken.jpg"]])
    expect(page.get_by_role("list", name="Failures")).to_have_text(f"broken.jpg{refused.error}")
    assert tags_by_name(collection) == {
        name: ["1987", "archive", "set"] for name in files if name != "broken.jpg"
    }
    page.get_by_role("link", name="View the images").click()
    expect(page.locator(".tile")).to_have_count(5)


def test_a_reload_and_another_browser_find_the_running_import_and_why_it_waits(
    visit, stack, collection, tmp_path
):
    page = visit(collection, "/import")
    with stopped(stack.pids()["extractor-1"]):
        start_import(page, write(tmp_path / "slow", {f"{it}.jpg": jpeg(it) for it in range(3)}))
        expect(page.get_by_role("link", name="View the images")).to_be_visible()
        page.reload()
        other = visit(collection, "/import")
        for each in (page, other):
            expect(each.get_by_text("0 of 3")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("No extractor is running")
        other.get_by_role("link", name="Status").click()
        other.get_by_role("button", name=f"Delete {collection.name}").click()
        expect(other.get_by_text("0 images, and 3 still being imported")).to_be_visible()
        other.go_back()
    for each in (page, other):
        expect(each.get_by_text("3 added")).to_be_visible()


def test_a_folder_dropped_on_any_page_is_offered_for_import(visit, collection, tmp_path):
    folder = write(tmp_path / "dropped", {"a.jpg": jpeg(1), "in/b.jpg": jpeg(2), "c.mp4": b"x"})
    page = visit(collection)
    expect(page.get_by_role("heading", name="No images here yet")).to_be_visible()
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 900, "y": 400, "data": data})

    expect(page.get_by_text("1 file passed over")).to_be_visible()
    page.get_by_role("button", name="Start the import").click()
    expect(page.get_by_text("2 added")).to_be_visible()
    assert tags_by_name(collection).keys() == {"a.jpg", "in/b.jpg"}


def test_the_upload_form_works_without_javascript(visit, collection, tmp_path):
    folder = write(tmp_path, {"a.jpg": jpeg(1), "<b>.jpg": b"not one"})
    page = visit(collection, options={"java_script_enabled": False})
    page.locator("[name=files]").set_input_files(sorted(folder.iterdir()))
    page.locator("[name=tags]").fill("sea; sky")
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_role("heading", name="Import finished")).to_be_visible()
    expect(page.get_by_role("row", name="a.jpg")).to_contain_text("Added")
    expect(page.get_by_role("cell", name="<b>.jpg")).to_be_visible()
    assert tags_by_name(collection) == {"a.jpg": ["sea", "sky"]}


def test_a_reload_tells_how_many_were_not_sent(visit, collection, tmp_path):
    folder = write(tmp_path / "many", {f"{it}.jpg": jpeg(it % 2) for it in range(85)})
    page, sent = visit(collection, "/import", {"refusals": [422]}), []

    def only_the_first(route):
        sent.append(route)
        if len(sent) != 2:
            route.fallback()

    page.route("**/images", only_the_first)
    page.on("dialog", lambda dialog: dialog.accept())
    start_import(page, folder)
    expect(page.get_by_text("2 added · 48 already here · 35 still to send")).to_be_visible()
    page.reload()
    page.get_by_role("navigation").get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Import stopped")).to_be_visible()
    expect(page.get_by_text("50 of 85")).to_be_visible()
    expect(page.get_by_text("35 not sent")).to_be_visible()
    look_at(page, "import-stopped")


def test_pictures_whose_answer_was_lost_count_as_added(visit, collection, tmp_path):
    page = visit(collection, "/import")
    page.evaluate(LOSE_ONE_ANSWER)
    start_import(page, write(tmp_path / "three", {f"{it}.jpg": jpeg(it) for it in range(3)}))
    expect(page.get_by_text("The import carries on")).to_be_visible()
    expect(page.get_by_text("3 added", exact=True)).to_be_visible()


def test_what_was_chosen_and_typed_outlasts_a_visit_to_another_page(visit, collection, tmp_path):
    page = visit(collection, "/import")
    for seed, name in enumerate(["spring", "autumn"]):
        folder = write(tmp_path / name, {"a.jpg": jpeg(seed), "notes.txt": b"x"})
        page.get_by_label("Folder to import").set_input_files(folder)
        expect(page.get_by_text(f"{seed + 1} image", exact=False)).to_be_visible()
    page.get_by_label("Tags for all of them").fill("garden")
    page.get_by_role("navigation").get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Import", exact=True).click()

    page.get_by_text("2 files passed over").click()
    passed_over = page.get_by_role("list", name="Passed over").get_by_role("listitem")
    expect(passed_over).to_have_text([f"{it}/notes.txtnot an image" for it in ("spring", "autumn")])
    look_at(page, "import-chosen")
    page.get_by_role("button", name="Start the import").click()
    expect(page.get_by_text("2 added")).to_be_visible()
    assert tags_by_name(collection) == {"spring/a.jpg": ["garden"], "autumn/a.jpg": ["garden"]}
