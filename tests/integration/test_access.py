import re
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from lookalike import Client
from lookalike.errors import Forbidden, Unauthorized
from lookalike_gateway.app import create_app
from tests.faults import signals, stalls
from tests.support.pictures import jpeg


def routes(stack, collection="default"):
    """Every (method, path) of the gateway."""
    for rule in create_app(stack.settings).url_map.iter_rules():
        path = re.sub(r"<[^>]+>", "x", rule.rule.replace("<collection>", collection))
        yield from ((method, path) for method in rule.methods - {"OPTIONS", "HEAD"})


@pytest.mark.parametrize("key", [None, "wrong"])
def test_every_route_but_health_needs_a_key(stack, key):
    stranger = stack.http_with(key)
    answers = {route: stranger.request(*route).status_code for route in routes(stack)}
    assert len(answers) > 40
    assert {route: status for route, status in answers.items() if status != 401} == {
        ("GET", "/healthz"): 200,
        ("GET", "/readyz"): 200,
        ("GET", "/api/v1/storefront/thumbnails/x"): 403,  # its address is its key
    }


def test_a_read_only_key_can_search_and_change_nothing(stack, collection, colours):
    key = stack.client.issue_key("shop", read_only=True).key
    reader = stack.http_with(key)
    unsafe = [route for route in routes(stack, collection.name) if route[0] != "GET"]
    allowed = {path for method, path in unsafe if reader.request(method, path).status_code != 403}
    assert {path.rpartition("/")[2] for path in allowed} == {
        "search",
        "batch",
        "facets",
        "lookup",
        "sign-in",
        "sign-out",
    }
    assert Client(stack.url, key).collection(collection.name).search(jpeg(1)).results


def test_a_key_for_one_collection_sees_no_other(stack, collection):
    key = stack.client.issue_key("shop", collection=collection.name).key
    limited, client = stack.http_with(key), Client(stack.url, key)
    others = [route for route in routes(stack) if "/collections/default" in route[1]]
    assert {limited.request(*route).status_code for route in others} == {403}
    assert [it.name for it in client.collections()] == [collection.name]
    assert [it.name for it in client.status().collections] == [collection.name]
    assert limited.get("/metrics").status_code == 403

    own = client.collection(collection.name)
    assert client.wait(own.upload([jpeg(1)])).items[0].outcome == "added"
    foreign_task = stack.client.collection().recluster()
    for forbidden in (
        lambda: client.task(foreign_task),
        lambda: own.find_duplicates(against="default"),
        lambda: own.duplicates(against="default"),
        lambda: client.create_collection("mine"),
        lambda: client.issue_key("wider"),
        own.drop,
    ):
        with pytest.raises(Forbidden):
            forbidden()


def test_a_key_ends_with_its_collection(stack):
    first = stack.client.create_collection("short-lived", ["haar"])
    client = Client(stack.url, stack.client.issue_key("limited", collection=first.name).key)
    first.drop()
    stack.client.create_collection(first.name, ["haar"])
    with pytest.raises(Unauthorized):
        client.collection(first.name).info()


def test_a_revoked_key_and_its_session_stop_working(stack):
    issued = stack.client.issue_key("for a while")
    browser = stack.http_with(None)
    browser.post("/sign-in", data={"key": issued.key}, headers={"Origin": stack.url})
    assert browser.get("/api/v1/status").status_code == 200
    stack.client.revoke_key(issued.id)
    assert browser.get("/api/v1/status").status_code == 401
    with pytest.raises(Unauthorized):
        Client(stack.url, issued.key).status()


@pytest.mark.parametrize("ending", ["/sign-out", "/sign-in"])
def test_a_copy_of_the_cookie_is_worthless_once_its_session_has_ended(stack, ending):
    browser, copy, other = (stack.http_with(None) for _ in range(3))
    own_page = {"Origin": stack.url}
    browser.get(stack.link)
    other.get(stack.link)
    copy.cookies = dict(browser.cookies)
    assert copy.get("/api/v1/keys").status_code == 200

    assert browser.post(ending, data={"key": stack.key}, headers=own_page).status_code == 303

    assert copy.get("/api/v1/collections/default/images").status_code == 401
    assert copy.post("/api/v1/keys", json={"name": "late"}, headers=own_page).status_code == 401
    assert other.get("/api/v1/keys").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 202),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({}, 403),
    ],
)
def test_a_session_changes_things_only_from_its_own_pages(stack, collection, headers, status):
    browser = stack.http_with(None)
    assert "HttpOnly" in browser.get(stack.link).headers["Set-Cookie"]
    path = f"/api/v1/collections/{collection.name}/recluster"
    assert browser.post(path, headers=headers).status_code == status


@pytest.mark.parametrize(
    "wanted", ["//elsewhere.example", "/\\elsewhere.example", "https://a.example"]
)
def test_signing_in_leads_to_no_other_site(stack, wanted):
    answer = stack.http_with(None).post(
        "/sign-in", params={"next": wanted}, data={"key": stack.key}, headers={"Origin": stack.url}
    )
    assert answer.headers["Location"] == "/"


def test_no_key_is_stored_or_logged(stack):
    issued = stack.client.issue_key("secret")
    Client(stack.url, issued.key).status()
    stack.http_with(None).get(f"{stack.link}x")
    token = stack.link.partition("=")[2]
    for path in [*stack.data.glob("logs/*"), *stack.data.glob("redis/*/*")]:
        content = path.read_bytes()
        assert not any(secret.encode() in content for secret in (issued.key, stack.key, token))
    assert stack.key not in stack.output.read_text()


def test_the_local_key_is_sent_to_no_other_address(stack, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_DATA", str(stack.data))
    monkeypatch.delenv("LOOKALIKE_API_KEY", raising=False)
    assert Client(f"http://localhost:{stack.port}").status().problems == []
    with pytest.raises(Unauthorized, match="LOOKALIKE_API_KEY"):
        Client(f"http://127.0.0.1:{stack.port + 1}")


def test_metrics_count_the_work(stack, collection, colours):
    text = stack.http.get("/metrics").text
    assert f'lookalike_images{{collection="{collection.name}"}} 24.0' in text
    assert float(re.search(r"^lookalike_images_extracted_total (\S+)", text, re.M)[1]) >= 24
    assert 'lookalike_workers{role="searcher"} 1.0' in text
    assert 'lookalike_request_seconds_count{endpoint="images.upload",status="202"}' in text


@pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")
@pytest.mark.parametrize(("route", "spooled"), [("images", True), ("search", False)])
def test_an_upload_is_spooled_to_disk_and_a_query_image_is_not(stack, route, spooled):
    [gateway] = signals.process_of(stack, "gateway").children()
    # More than the sockets' buffers hold, so the gateway has most of it.
    with stalls.silent_after(stack, [stalls.beginning(stack, route, bytes(40_000_000))]):
        sizes = []
        for file in Path(f"/proc/{gateway.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                sizes.append(file.stat().st_size)
    assert (max(sizes) > 20_000_000) == spooled
