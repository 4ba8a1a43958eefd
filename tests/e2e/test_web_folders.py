"""A watched folder, from adding it to letting it go, in a real browser."""

from playwright.sync_api import expect

from lookalike.schemas.images import ManifestEntry
from tests.support.watching import photo, write
from tests.support.web import answer, look_at, stopped


def names(collection):
    return {image.name for image in collection.export()}


def test_a_folder_is_watched_mended_moved_and_let_go(visit, stack, collection, tmp_path):
    files = {"a.jpg": photo(1), "trip/b.jpg": photo(2), "drafts/c.jpg": photo(3)}
    root = write(tmp_path / "photos", files | {"broken.jpg": b"not one"})
    stack.upload(collection, [files["a.jpg"]], [ManifestEntry(name="a.jpg")])
    page = visit(collection, options={"refusals": [404, 422]})
    page.get_by_role("link", name="Folders").click()
    path = page.get_by_label("Its path")
    path.fill(str(root / "a.jpg"))
    path.press("Enter")
    expect(page.locator(".toast.bad")).to_contain_text("is a file")
    page.get_by_role("button", name="Dismiss").click()

    card = page.get_by_role("region", name=str(root))
    with stopped(stack.pids()["extractor-1"]):
        path.fill(str(root))
        path.press("Enter")
        expect(card.get_by_role("progressbar")).to_have_count(2)
        look_at(page, "folder-passes")
    expect(card.get_by_role("progressbar")).to_have_count(0)
    card.get_by_text("1 file failed").click()
    [failure] = collection.failures(collection.folders()[0].id).failures
    expect(card.get_by_role("list", name="Failures")).to_have_text(f"broken.jpg{failure.cause}")
    card.get_by_role("button", name="Free the stored copies").click()
    answer(page, "Free them")
    assert not any(file.stored for image in collection.export() for file in image.files)

    moved = root.rename(tmp_path / "moved")
    page.get_by_role("button", name="Scan now").click()
    expect(card.get_by_text("Offline", exact=True)).to_be_visible()
    look_at(page, "folder-offline")
    card.get_by_role("button", name="Settings").click()
    page.get_by_label("Change it if the folder has moved").fill(str(moved))
    page.get_by_label("Leave out").fill("drafts/\n")
    look_at(page, "folder-settings")
    answer(page, "Save")
    card = page.get_by_role("region", name=str(moved))
    expect(card).to_contain_text("Online2 files")
    assert names(collection) == {"a.jpg", "trip/b.jpg"}

    card.get_by_role("button", name="Stop watching").click()
    answer(page, "Stop watching")
    assert names(collection) == set()
    page.get_by_role("button", name="Undo").click()
    expect(card).to_contain_text("2 files")
    card.get_by_role("link", name="View the images").click()
    page.get_by_role("link", name="trip/b.jpg").click()
    expect(page.get_by_role("list", name="Files")).to_contain_text("trip/b.jpgIn a watched folder")
