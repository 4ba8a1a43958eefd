"""The main flows in Firefox, which Playwright cannot drive as it is installed."""

import pytest
from marionette_driver.errors import MarionetteException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.support.exiftool import packet
from tests.support.pictures import jpeg
from tests.support.stack import eventually
from tests.support.tools import firefox
from tests.support.watching import write
from tests.support.web import verdicts

# Its profile turns telemetry and updates off. Whatever else would leave the machine has no route.
OFFLINE = {
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.dns.disabled": True,
}


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector, text=""):
        """Waits for the first one that is shown, and holds the text."""

        def found():
            try:
                return next(
                    it for it in self.all(selector) if it.is_displayed() and text in it.text
                )
            except MarionetteException, StopIteration:
                return None

        return eventually(found, 30)

    def choose(self, label, *paths):
        [field] = eventually(lambda: self.all(f"input[aria-label='{label}']"))
        field.send_keys("\n".join(map(str, paths)))

    def press(self, *keys):
        sequence = self.driver.actions.sequence("key", "keyboard")
        for key in keys:
            sequence.key_down(key).key_up(key)
        sequence.perform()

    def tiles(self):
        listing = "return [...document.querySelectorAll('.tile')].map((it) => it.dataset.id)"
        return self.driver.execute_script(listing)


@pytest.fixture
def user(stack, collection, tmp_path):
    driver = Marionette(
        bin=firefox(),
        headless=True,
        port=0,
        prefs=OFFLINE,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        driver.set_window_rect(width=1280, height=900)
        driver.navigate(stack.link)
        yield Browser(driver)
    finally:
        driver.cleanup()


def test_import_search_tag_review_delete_and_undo(user, stack, collection, colours, tmp_path):
    files = {f"new-{seed}.jpg": jpeg(seed) for seed in range(4)} | {"notes.txt": b"x"}
    files["new-0.xmp"] = packet(["red", "Zürich"])
    folder = write(tmp_path / "photos", files | {"query.jpg": jpeg(9, "blue")})
    user.driver.navigate(f"{stack.url}/import?c={collection.name}")
    user.choose("Files to import", *(folder / name for name in files))
    user.find("h2", "4 images ready")
    user.find("button", "Start the import").click()
    user.find("p", "4 added")
    new = {it.name: it for it in collection.export()}
    assert set(new["new-0.jpg"].tags) == {"red", "Zürich"}

    user.choose("Image to search with", folder / "query.jpg")
    best = [it.id for it in collection.search(folder / "query.jpg", min_relevance=0.5).results[:4]]
    eventually(lambda: user.tiles()[:4] == best != [])
    user.driver.refresh()
    user.find(".tile > a").click()
    user.find("[aria-label='Add a tag']").send_keys("quay" + Keys.ENTER)
    user.find("#viewer .chip", "quay")
    assert "quay" in collection.get(best[0]).tags
    user.press(Keys.ESCAPE)

    user.find(".side a", "Review").click()
    user.find("button", "Suggest tags").click()
    user.find(".tag-list a", "red").click()
    user.find("h2", "Is this “red”?")
    order = eventually(user.tiles)
    user.find(".tile > a").click()
    user.press("a", "r")
    user.find(".toast", "Rejected")
    assert verdicts(collection, order) == ({order[0]}, {order[1]})
    user.press("u")
    eventually(lambda: user.tiles() == order[1:])

    user.find(".side a", "Library").click()
    user.find(".heading", "28 images")
    user.find(".tile > a").click()
    user.find("#viewer [aria-label=Delete]").click()
    user.find(".question button", "Delete").click()
    user.find(".toast", "Deleted")
    assert collection.info().images == 27
    user.find(".toast button", "Undo").click()
    eventually(lambda: collection.info().images == 28)

    user.driver.navigate(f"{stack.url}/import?c={collection.name}")
    user.find("#collection option[value=default]").click()
    user.find(".heading", "into default")
    user.driver.go_back()
    user.find(".heading", f"into {collection.name}")
    assert user.find("#collection").get_property("value") == collection.name
