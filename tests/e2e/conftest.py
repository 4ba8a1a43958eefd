import os
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("LOOKALIKE_TEST_BROWSER") or shutil.which("chromium")
    assert program, "Install Chromium, or name it in LOOKALIKE_TEST_BROWSER."
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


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
            expected = any(f"with a status of {status} " in message.text for status in refusals)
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
