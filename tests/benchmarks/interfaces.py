"""Times one feature through HTTP, the client, the command and the page."""

import itertools
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from playwright.sync_api import sync_playwright

from tests.benchmarks.bench import seconds
from tests.support.tools import QUIET, chromium

_GO = """async (address) => {
  history.pushState({ visit: crypto.randomUUID() }, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  do await new Promise(requestAnimationFrame);
  while (document.getElementById("main").ariaBusy);
}"""
_SHOWS = """([selector, text]) =>
  [...document.querySelectorAll(selector)].some((it) => it.textContent.includes(text))"""


@dataclass(frozen=True)
class Feature:
    """Each function gets a number that no other call gets, so that no cache has its answer."""

    title: str
    call: Callable
    command: Callable | None = None  # gives the arguments
    address: Callable | None = None
    # Readies the page at that address, and gives the last gesture. Without it, opening is timed.
    gesture: Callable | None = None
    shows: tuple[str, str] = ("#main > .page", "")  # a selector and its text: the page is done
    before: Callable = lambda number: None
    turns: int = 3


class Interfaces:
    def __init__(self, stack, collection, page):
        self._stack, self._collection, self._page = stack, collection, page
        self._numbers = itertools.count(1)

    def measure(self, feature):
        """The medians in ms, with None for an interface that lacks the feature."""
        ways = (self._client, feature.command and self._command, feature.address and self._in_page)
        both, command, page = (way and self._median(way, feature) for way in ways)
        return [*both, command, page]

    def first_load(self):
        """With nothing in the browser's cache."""
        began = time.perf_counter()
        self._page.goto(f"/?c={self._collection.name}")
        self._page.wait_for_function(_SHOWS, arg=[".tile", ""])
        taken = 1_000 * (time.perf_counter() - began)
        self._rest()
        return taken

    def _median(self, way, feature):
        times = []
        for number in itertools.islice(self._numbers, feature.turns):
            feature.before(number)
            times.append(way(feature, number))
        return 1_000 * np.median(times, axis=0)

    def _client(self, feature, number):
        """HTTP's part lasts from the client's first request to the end of its last answer."""
        http, starts, answers = self._stack.client._transport._http, [], []
        http.event_hooks = {
            "request": [lambda _: starts.append(time.perf_counter())],
            "response": [answers.append],
        }
        taken = seconds(feature.call, number)
        http.event_hooks = {}
        return starts[-1] - starts[0] + answers[-1].elapsed.total_seconds(), taken

    def _command(self, feature, number):
        return seconds(self._stack.cli, *feature.command(number), "-c", self._collection.name)

    def _in_page(self, feature, number):
        address, began = feature.address(number), time.perf_counter()
        self._go(address)
        if feature.gesture:
            last = feature.gesture(self._page, number)
            began = time.perf_counter()
            last()
        self._page.wait_for_function(_SHOWS, arg=[it.format(number) for it in feature.shows])
        taken = time.perf_counter() - began
        assert not self._page.locator(".toast.bad").count(), feature.title
        self._rest()
        return taken

    def _go(self, address):
        joint = "&" if "?" in address else "?"
        self._page.evaluate(_GO, f"{address}{joint}c={self._collection.name}")

    def _rest(self):
        """On a page that asks for nothing more, and with no message of the last gesture."""
        self._page.goto(f"/keys?c={self._collection.name}")
        self._page.wait_for_function(_SHOWS, arg=["#main:not([aria-busy]) > .page", ""])


@contextmanager
def interfaces(stack, collection):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=QUIET)
        screen = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"}
        page = browser.new_page(base_url=stack.url, bypass_csp=True, **screen)
        page.set_default_timeout(120_000)
        page.request.get(stack.link, max_redirects=0)
        yield Interfaces(stack, collection, page)
