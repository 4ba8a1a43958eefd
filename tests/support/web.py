"""What tests of the web app do with a page."""

import itertools
import os
import signal
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
PHONE = {"viewport": SCREENS["phone"], "has_touch": True, "is_mobile": True}


def answer(page, action):
    """Presses a button of the open question, and waits until that has closed."""
    question = page.locator(".question").element_handle()
    page.locator(".question").get_by_role("button", name=action, exact=True).click()
    question.wait_for_element_state("hidden")


def tile(page, image_id):
    return page.locator(f".tile[data-id='{image_id}']")


def tile_ids(page):
    return page.locator(".tile").evaluate_all("(tiles) => tiles.map((it) => it.dataset.id)")


def expect_tiles(page, ids):
    """Waits until the gallery shows exactly these, in order."""
    expect(page.locator(".tile")).to_have_count(len(ids))
    for place, image_id in enumerate(ids):
        expect(page.locator(".tile").nth(place)).to_have_attribute("data-id", image_id)


def hold_requests(page, pattern, method):
    """Keeps such requests from the service. Gives the function that lets them all through."""
    held = []

    def handle(route):
        if route.request.method == method and held is not None:
            held.append(route)
        else:
            route.fallback()

    def release():
        nonlocal held
        waiting, held = held, None
        for route in waiting:
            route.fallback()

    page.route(pattern, handle)
    return release


def look_at(page, name):
    """Fails if axe finds something serious, or the page is wider than the screen.

    With a folder in LOOKALIKE_TEST_SHOTS, it tries every screen and scheme, and saves pictures.
    """
    shots, size = os.environ.get("LOOKALIKE_TEST_SHOTS"), page.viewport_size
    pairing = itertools.product if shots else zip
    faults = []
    for screen, scheme in pairing(SCREENS, ("light", "dark")):
        page.set_viewport_size(SCREENS[screen])
        page.emulate_media(color_scheme=scheme)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        faults += [
            (screen, scheme, violation["id"], node["html"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        if page.evaluate("document.documentElement.scrollWidth") > SCREENS[screen]["width"]:
            faults.append((screen, scheme, "wider than the screen"))
        if shots:
            page.screenshot(path=Path(shots, f"{name}-{screen}-{scheme}.png"))
    page.set_viewport_size(size)
    assert faults == [], name


def verdicts(collection, ids, tag="red"):
    """Those of the images that have the tag, and those that have it rejected."""
    images = collection.look_up(ids)
    return (
        {it.id for it in images if tag in it.tags},
        {it.id for it in images if tag in it.rejected_tags},
    )


@contextmanager
def stopped(pid):
    """A process of the test's own stack hangs."""
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
