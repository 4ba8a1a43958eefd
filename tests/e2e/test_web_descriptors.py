from playwright.sync_api import expect

from tests.support.stack import eventually
from tests.support.web import answer, look_at


def test_the_status_page_changes_a_collections_descriptors(collection, colours, visit):
    page = visit(collection, "/status")
    expect(page.get_by_text("CPU").first).to_be_visible()
    page.get_by_role("button", name=f"Choose how {collection.name} is searched").click()
    page.get_by_role("dialog").locator("input[value=classic]").uncheck()
    page.get_by_label("Searched by default with").select_option("haar-color")
    look_at(page, "descriptors")
    answer(page, "Change")
    eventually(lambda: collection.info().descriptors == ["haar-color", "haar"])
