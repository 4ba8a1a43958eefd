from playwright.sync_api import expect

from tests.support.data_set import flawed_data_set
from tests.support.web import look_at


def test_findings_are_fixed_dismissed_and_undone_with_one_key(stack, collection, visit):
    stack.upload(collection, *flawed_data_set())
    page = visit(collection, "/audit")
    expect(page.get_by_text("Not audited yet")).to_be_visible()
    page.get_by_role("button", name="Run audit").click()
    expect(page.get_by_text("Probably not “blue”")).to_be_visible()
    look_at(page, "audit")

    def counts(kind):
        return collection.findings().counts[kind]

    page.get_by_role("link", name="Leaks 2").click()
    cards, marked = page.locator(".finding"), page.locator(".finding[aria-current]")
    expect(cards).to_have_count(2)
    page.keyboard.press("ArrowRight")
    expect(marked).to_contain_text("small-copy.jpg, red/0.jpg")
    page.keyboard.press("f")
    page.keyboard.press("d")  # at once: it must mean the other finding
    expect(page.get_by_role("link", name="Leaks 0")).to_be_visible()
    assert [image.name for image in collection.trash().images] == ["small-copy.jpg"]
    assert counts("leak") == 0

    for left in (1, 2):
        page.keyboard.press("u")
        expect(cards).to_have_count(left)
    assert (counts("leak"), collection.trash().total) == (2, 0)

    page.get_by_role("link", name="Wrong tags").click()
    page.get_by_role("button", name="Change to “Red”").click()
    expect(page.get_by_role("link", name="Wrong tags 1")).to_be_visible()
    assert next(it.tags for it in collection.export() if it.name == "wrong.jpg") == ["Red"]
