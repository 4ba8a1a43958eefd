"""A storefront key gets nothing beyond what it was given."""

import json
import re
import time

import pytest
from pydantic import ValidationError

from lookalike.schemas.images import ManifestEntry
from lookalike.schemas.search import Query
from lookalike.schemas.storefront import Storefront, StorefrontQuery
from lookalike_gateway.app import create_app
from tests.support import exiftool
from tests.support.pictures import jpeg
from tests.support.stack import eventually

ORIGIN = "https://shop.example"
HIDDEN = "zanzibar"  # it stands in every name, tag, caption and attribute that is not listed
COLOURS = ["red", "green", "blue"]
OPEN = {"/healthz", "/readyz"}


def stock(stack, collection, folder, secret_one):
    """Three products, and a fourth that shares the first one's picture."""
    files = [folder / f"{colour}.jpg" for colour in COLOURS]
    for file, colour in zip(files, COLOURS, strict=True):
        file.write_bytes(jpeg(7, colour))
    place = ["-GPSLatitude=55.4", "-GPSLatitudeRef=N", "-GPSLongitude=10.4", "-GPSLongitudeRef=E"]
    exiftool.edit(f"-Description={HIDDEN}", *place, files[secret_one])
    manifest = [
        ManifestEntry(
            name=f"{secret}/{secret}{at}.jpg",
            key=f"SKU-{at}",
            tags=[secret],
            attributes={"Price": 10 + at, "cost": secret, "title": secret},
        )
        for at, secret in enumerate(HIDDEN if at == secret_one else "plain" for at in range(4))
    ]
    return [item.id for item in stack.upload(collection, [*files, files[0]], manifest)]


def visitor_of(stack, collection, **terms):
    terms = {"origins": [ORIGIN], "attributes": ["key", "price"], "per_visitor": 9_999} | terms
    issued = stack.client.issue_key("page", collection=collection.name, storefront=terms)
    http = stack.http_with(issued.key)
    http.headers["Origin"] = ORIGIN
    http.issued, path = issued, f"/api/v1/collections/{collection.name}/storefront"
    http.search = lambda **query: http.post(path, json=query)
    http.path = path
    return http


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    collection = stack.client.create_collection("storefront", ["semantic"])
    collection.ids = stock(stack, collection, tmp_path_factory.mktemp("products"), secret_one=1)
    yield collection
    collection.drop()


@pytest.fixture
def visitor(stack, shop):
    return visitor_of(stack, shop)


def test_results_hold_only_what_is_listed(stack, shop, visitor):
    answer = visitor.post(visitor.path, files={"image": jpeg(7, "red")})
    assert answer.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert answer.json().keys() == {"results"} and HIDDEN not in answer.text
    first, *others = answer.json()["results"]
    assert first.keys() == {"id", "score", "thumbnail", "attributes", "files", "region"}
    assert first["files"] == [{"key": "SKU-0", "price": 10}, {"key": "SKU-3", "price": 13}]
    [dearest] = visitor.search(text="red", where={"PRICE": {"gt": 12}}).json()["results"]
    assert dearest["files"] == [dearest["attributes"]] == [{"key": "SKU-3", "price": 13}]

    for result in others:
        thumbnail = stack.http_with(None).get(result["thumbnail"])
        assert thumbnail.headers["Content-Type"] == "image/jpeg"
        assert HIDDEN.encode() not in thumbnail.content and b"Exif" not in thumbnail.content


def test_every_other_route_is_closed(stack, shop, visitor):
    before = list(shop.export()), stack.client.keys()
    values = {"collection": shop.name, "image_id": shop.ids[1], "filename": "app.css"}
    served = set()
    for rule in create_app(stack.settings).url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda it: values.get(it[1], "x"), rule.rule)
        for method in rule.methods:
            for accept in ("*/*", "text/html"):
                body = {"text": HIDDEN} if method in ("POST", "PUT", "PATCH") else None
                answer = visitor.request(method, path, json=body, headers={"Accept": accept})
                assert HIDDEN not in answer.text and "set-cookie" not in answer.headers
                if answer.status_code not in (401, 403) and (method, answer.text) != (
                    "OPTIONS",
                    "",
                ):
                    served.add((method.replace("HEAD", "GET"), path))
    assert served == {("POST", visitor.path), *(("GET", path) for path in OPEN)}
    assert (list(shop.export()), stack.client.keys()) == before

    own_page = {"Origin": stack.url}
    signed_in = visitor.post("/sign-in", data={"key": visitor.issued.key}, headers=own_page)
    assert signed_in.status_code == 403 and "set-cookie" not in signed_in.headers
    refusals = [
        visitor.post(f"/api/v1/collections/{name}/storefront", json={"text": "a"})
        for name in ("default", "absent")
    ]
    assert refusals[0].status_code == 403 and refusals[0].text == refusals[1].text
    assert stack.http.post(visitor.path, json={"text": "a"}).status_code == 403


def test_nothing_hidden_shows_in_any_answer_or_error(stack, shop, visitor, tmp_path):
    """The same pictures, with the secrets on another one, must get the very same answers."""
    other = stack.client.create_collection("storefront-twin", ["semantic"])
    other.ids = stock(stack, other, tmp_path, secret_one=2)
    other.edit(other.ids[0], set_attributes={"supplier": "only here"})
    probes = [
        {"text": HIDDEN},
        {"text": f"{HIDDEN}1.jpg"},
        {"text": "Odense, Denmark"},
        {"text": "red", "group_by": "price"},
        *({"text": "red", "group_by": name} for name in ("cost", "supplier", "name", "tags")),
        *({"text": "red", "where": {name: {"exists": True}}} for name in ("supplier", "prise")),
        {"text": "red", "where": {"cost": HIDDEN}},
        {"text": "red", "where": {"key": "x", "price": {"near": 1}}},
        {"like": ["0" * 64]},
        {},
    ]
    unoffered = Query.model_fields.keys() - StorefrontQuery.model_fields.keys()
    assert unoffered > {"tags", "facts", "folder", "sort", "annotate", "with_vectors", "text_in"}
    usual = Query().model_dump(mode="json")
    refused = [{"text": "red", name: usual[name]} for name in unoffered]

    def told(http, collection, query):
        answer = http.search(**query)
        if results := answer.json().get("results"):
            return [(it["score"], it["files"]) for it in results]
        return answer.status_code, answer.text.replace(collection.name, "")

    twin = visitor_of(stack, other)
    for query in probes:
        assert told(visitor, shop, query) == told(twin, other, query), query
    assert {visitor.search(**query).status_code for query in refused} == {422}
    assert visitor.search(like=shop.ids[:1], crop=[0, 0, 0.1, 0.1]).status_code == 422
    # The owner's search does differ, so the probes can tell.
    assert [it.search(text=HIDDEN).results[0].id for it in (shop, other)] == [
        shop.ids[1],
        other.ids[2],
    ]
    other.drop()


def test_only_listed_origins_are_served(stack, visitor):
    anyone = stack.http_with(None)
    for origin, is_listed in [(ORIGIN, True), (f"{ORIGIN}.net", False), ("null", False)]:
        asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        before = anyone.options(visitor.path, headers=asked)
        answer = visitor.post(visitor.path, json={"text": "red"}, headers={"Origin": origin})
        assert answer.status_code == (200 if is_listed else 403)
        for it in (before, answer):
            assert it.headers.get("Access-Control-Allow-Origin") == (origin if is_listed else None)
    del visitor.headers["Origin"]
    assert visitor.search(text="red").status_code == 403


@pytest.mark.parametrize("limit", ["per_minute", "per_visitor"])
def test_searches_are_limited(stack, shop, limit):
    http = visitor_of(stack, shop, **{limit: 3})
    answers = [http.search(like=shop.ids[:1]) for _ in range(4)]
    assert [it.status_code for it in answers] == [200, 200, 200, 429]
    assert {"retry-after", "access-control-allow-origin"} <= answers[-1].headers.keys()


def test_regions_cost_more_and_large_images_are_refused(stack, shop):
    http = visitor_of(stack, shop, per_minute=11)
    assert http.post(http.path, files={"image": bytes(21 << 20)}).status_code == 413
    parts = {"image": jpeg(7, "blue"), "query": (None, json.dumps({"regions": True}))}
    assert http.post(http.path, files=parts).json()["results"][0]["region"] == [0, 0, 1, 1]
    assert http.search(text="red").status_code == 429


def test_a_thumbnail_s_address_ends_with_its_time_its_key_or_its_image(stack, shop, visitor):
    def address(http):
        return http.search(like=shop.ids[:1], k=1).json()["results"][0]

    def status(url):
        return stack.http_with(None).get(url).status_code

    began, brief = time.time(), address(visitor_of(stack, shop, thumbnail_seconds=1))
    eventually(lambda: status(brief["thumbnail"]) == 403)
    assert time.time() - began >= 1

    result = address(visitor)
    ticket, _, signature = result["thumbnail"].rpartition(".")
    assert status(f"{ticket}.{signature[::-1]}") == 403
    shop.delete(result["id"])
    assert status(result["thumbnail"]) == 404
    shop.restore(result["id"])
    assert status(result["thumbnail"]) == 200
    stack.client.revoke_key(visitor.issued.id)
    assert status(result["thumbnail"]) == 403


def test_origins_are_stored_as_browsers_send_them(stack):
    typed = ["HTTPS://Shop.Example:443/", " http://localhost:3000", "https://bücher.example"]
    sent = ["https://shop.example", "http://localhost:3000", "https://xn--bcher-kva.example"]
    assert Storefront(origins=typed).origins == sent
    for origin in ("*", "shop.example", "https://*.example", "https://shop.example/a", "null"):
        with pytest.raises(ValidationError, match="An origin is a scheme and a host"):
            Storefront(origins=[origin])
    with pytest.raises(ValidationError, match="needs a collection"):
        stack.client.issue_key("page", storefront={"origins": sent})
