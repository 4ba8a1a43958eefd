"""The example page, served from another origin than the service's."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import COLOURS, jpeg
from tests.support.web import answer, look_at

EXAMPLE = Path(__file__).parents[2] / "docs/guides/storefront.html"


@pytest.fixture
def port(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=partial(server.serve_forever, 0.05), daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_a_key_made_on_the_keys_page_serves_the_example(
    stack, collection, visit, browser, port, tmp_path
):
    manifest = [
        ManifestEntry(key=colour, attributes={"title": f"<b>{colour}</b>", "cost": 1})
        for colour in COLOURS
    ]
    stack.upload(collection, [jpeg(1, colour) for colour in COLOURS], manifest)
    owner = visit(collection, "/keys")
    owner.get_by_role("button", name="New storefront key").click()
    owner.get_by_label("Name", exact=True).fill("website")
    owner.get_by_label("Sites that may use it").fill(f"http://localhost:{port}/")
    owner.get_by_label("Attributes that it sees").fill("title")
    look_at(owner, "storefront-key")
    answer(owner, "Make the key")
    expect(owner.get_by_label("Keys")).to_contain_text(f"Storefront for http://localhost:{port}")
    key = owner.get_by_label("The new key").input_value()

    source = EXAMPLE.read_text().replace("http://127.0.0.1:8420", stack.url)
    source = source.replace('"shop"', f'"{collection.name}"')
    (tmp_path / "index.html").write_text(source.replace("PASTE-YOUR-STOREFRONT-KEY", key))
    photo = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": jpeg(1, "green")}
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://localhost:{port}")
        page.get_by_label("send a photo").set_input_files(photo)
        expect(page.locator("li span").first).to_have_text("<b>green</b>")
        expect(page.locator("img").first).to_have_js_property("naturalWidth", 192)
        look_at(page, "storefront")
        page.get_by_role("button", name="More like this").first.click()
        expect(page.locator("li")).to_have_count(2)

        page.goto(f"http://127.0.0.1:{port}")  # the same page, from an origin that is not listed
        page.get_by_label("send a photo").set_input_files(photo)
        expect(page.get_by_role("status")).to_have_text("The search cannot be reached.")
