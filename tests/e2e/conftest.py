from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded, jpeg, scene
from tests.support.tools import QUIET, chromium

_NOTES = {0: "net::ERR_FAILED"}  # the status 0 stands for a request that the test cuts off


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=QUIET)


@pytest.fixture
def new_page(browser, stack, collection):
    """Opens pages in browsers of their own, which close before `collection` is dropped.

    The test fails on a request to another origin, an uncaught exception, or a console error other
    than the browser's note of a status that the test expects among its `refusals`.
    """
    contexts, faults = [], []

    def open_page(refusals=(), **options):
        options = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"} | options
        contexts.append(browser.new_context(base_url=stack.url, **options))
        page = contexts[-1].new_page()

        def on_console(message):
            expected = any(_NOTES.get(it, f"status of {it} ") in message.text for it in refusals)
            if message.type == "error" and not expected:
                faults.append(f"{message.text} at {message.location['url']}")

        def on_request(request):
            if not request.url.removeprefix("blob:").startswith(f"{stack.url}/"):
                faults.append(f"a request to {request.url}")

        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", on_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def visit(new_page, stack):
    """Signs in by the printed link, and opens a page of a collection."""

    def open_signed_in(collection, path="/", options=(), **values):
        page = new_page(**dict(options))
        page.request.get(stack.link, max_redirects=0)
        page.goto(f"{path}?{urlencode({'c': collection.name, **values})}")
        return page

    return open_signed_in


@pytest.fixture
def untagged(stack, collection, colours):
    """Six more red pictures, for which `red` will be suggested."""
    manifest = [ManifestEntry(name=f"new-{seed}.jpg") for seed in range(6)]
    return [it.id for it in stack.upload(collection, [jpeg(it) for it in range(6)], manifest)]


@pytest.fixture
def suggested(stack, collection, untagged):
    """Those six, in the order of the Review page."""
    stack.client.wait(collection.suggest())
    return [it.image.id for it in collection.suggestions(tag="red").suggestions]


@pytest.fixture
def pairs(stack, collection):
    """Two pictures, each with a smaller copy that has a tag of its own."""
    files, manifest = [], []
    for seed, colour in enumerate(["green", "blue"]):
        picture = scene(seed, colour, (640, 480))
        files += [encoded(picture, quality=95), encoded(picture.resize((320, 240)))]
        manifest += [ManifestEntry(name=colour), ManifestEntry(name=f"{colour}-s", tags=["small"])]
    return {it.name: it.id for it in stack.upload(collection, files, manifest)}
