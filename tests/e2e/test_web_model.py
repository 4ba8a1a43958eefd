"""A busy user and a second client act at random, over a network that delays and drops.

After each step the service must hold what a plain model says, and the page must show it.
LOOKALIKE_TEST_SEEDS=20 runs more seeds.
"""

import copy
import os
import random
import time
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.web import answer, tile, tile_ids

STEPS = 30
TAGS = ["quay", "crane"]
BAD_NETWORK = """(seed) => {
    const [real, dropped] = [fetch, new Set()];
    const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const lag = () => new Promise((done) => setTimeout(done, 400 * chance() ** 4));
    window.fetch = async (url, options) => {
        // Never twice in a row, so that every action gets through in the end.
        const fate = dropped.delete(url) ? 1 : chance() / (options.method ? 2 : 1);
        if (fate < 0.12) dropped.add(url);
        await lag();
        if (fate < 0.06) throw new TypeError("The request was lost");
        const response = await real(url, options);
        await lag();
        if (fate < 0.12) throw new TypeError("The answer was lost");
        return response;
    };
}"""
SHOWN = """() => ({
    tiles: [...document.querySelectorAll(".tile")].map((it) => it.dataset.id),
    count: parseInt(document.querySelector("main [data-part=count]")?.textContent) || 0,
    tags: [...document.querySelectorAll("#viewer[open] [data-part=tags] a")].map((it) => it.text),
    busy: document.querySelectorAll("[aria-busy], .pending, .toast.bad, .question").length,
})"""


class Session:
    def __init__(self, page, stack, collection, chance):
        self.page, self.stack, self.collection, self.chance = page, stack, collection, chance
        self.model = self.stored()
        self.query = next(iter(self.model))  # never deleted
        self.ever = {}  # the model, and each deleted image as it last was
        self.depth = 0  # how far Back can go

    def stored(self):
        return {it.id: (set(it.tags), set(it.rejected_tags)) for it in self.collection.export()}

    def asked(self, name):
        return parse_qs(urlsplit(self.page.url).query).get(name, [None])[0]

    @property
    def place(self):
        return "viewer" if self.asked("image") else urlsplit(self.page.url).path

    def expected(self):
        """What the page should show, by the API."""
        collection, tag = self.collection, self.asked("tag")
        if "/review" in self.page.url:
            ids = [it.image.id for it in collection.suggestions(tag=tag).suggestions]
        elif self.asked("like"):
            found = collection.search(like=[self.query], without_tags=[self.asked("without")], k=99)
            ids = [it.id for it in found.results]
        else:
            ids = [it.id for it in collection.images(tag=tag).images]
        opened = collection.look_up([self.asked("image")]) if self.asked("image") else []
        tags = opened[0].tags if opened else []
        return {
            "tiles": ids,
            "count": 0 if self.asked("like") else len(ids),
            "tags": tags,
            "busy": 0,
        }

    def check(self, steps):
        self.ever |= copy.deepcopy(self.model)
        deadline = time.monotonic() + 30
        while True:
            found = self.stored() | self.page.evaluate(SHOWN)
            wanted = self.model | self.expected()
            wrong = {
                key: (found.get(key), wanted.get(key))
                for key in {*found, *wanted}
                if found.get(key) != wanted.get(key)
            }
            if not wrong:
                return
            assert time.monotonic() < deadline, f"(found, wanted): {wrong} after {steps}"
            self.page.wait_for_timeout(60)

    def note(self, ids, tag, verdict):
        for tags, rejected in (self.model[it] for it in ids if it in self.model):
            (tags.add if verdict == "add" else tags.discard)(tag)
            if verdict != "remove":
                (rejected.add if verdict == "reject" else rejected.discard)(tag)

    def select_some(self):
        self.page.keyboard.press("Escape")
        shown = [it for it in tile_ids(self.page) if it != self.query]
        ids = self.chance.sample(shown, min(len(shown), self.chance.randint(1, 3)))
        for image_id in ids:
            tile(self.page, image_id).locator("a").press("Space")
        return ids

    def perhaps_undo(self, before):
        if self.model != before and self.chance.random() < 0.4:
            self.page.keyboard.press("Control+z")
            self.model = before

    # The steps

    def navigate(self):
        tag = self.chance.choice(TAGS)
        path, values = self.chance.choice(
            [
                ("/", {}),
                ("/", {"tag": self.chance.choice(["red", tag])}),
                ("/", {"like": self.query, "without": tag, "looser": True}),
                ("/review", {"tag": "red"}),
            ]
        )
        address = f"{path}?{urlencode({'c': self.collection.name, **values})}"
        self.depth += not self.page.url.endswith(address)
        link = self.page.locator(".brand")
        link.evaluate("(link, address) => (link.href = address)", address)
        link.click()

    def back(self):
        if self.depth:
            self.depth -= 1
            self.page.go_back()

    def reload(self):
        self.page.reload()

    def tag(self):
        before, tag = copy.deepcopy(self.model), self.chance.choice(TAGS)
        if ids := self.select_some():
            self.page.get_by_role("button", name="Tag", exact=True).click()
            self.page.keyboard.type(tag)
            answer(self.page, "Add")
            self.note(ids, tag, "add")
            self.perhaps_undo(before)

    def delete(self):
        before = copy.deepcopy(self.model)
        if ids := self.select_some():
            self.page.get_by_role("button", name="Delete").click()
            answer(self.page, "Delete")
            self.model = {key: value for key, value in before.items() if key not in ids}
            self.perhaps_undo(before)

    def decide(self):
        """Two verdicts, and perhaps an undo, with no wait between them."""
        self.page.keyboard.press("Escape")
        shown = tile_ids(self.page)
        for image_id in self.chance.sample(shown, min(len(shown), 2)):
            before, verdict = copy.deepcopy(self.model), self.chance.choice(["add", "reject"])
            tile(self.page, image_id).locator("a").press(verdict[0])
            self.note([image_id], "red", verdict)
            self.perhaps_undo(before)

    def open(self):
        if shown := tile_ids(self.page):
            tile(self.page, self.chance.choice(shown)).locator("a").press("Enter")
            expect(self.page.locator("#viewer")).to_be_visible()

    def type_and_step(self):
        field = self.page.get_by_role("combobox", name="Add a tag")
        for tag in self.chance.sample(TAGS, 2):
            image_id = self.page.evaluate("new URLSearchParams(location.search).get('image')")
            field.fill(tag)
            field.press("Enter")
            self.note([image_id], tag, "add")
            self.page.locator("#viewer").press(self.chance.choice(["ArrowLeft", "ArrowRight"]))

    def untag(self):
        if tags := sorted(self.model[self.asked("image")][0]):
            tag = self.chance.choice(tags)
            self.page.get_by_role("button", name=f"Remove {tag}").click()
            self.note([self.asked("image")], tag, "remove")

    def close(self):
        self.page.locator("#viewer").press("Escape")
        expect(self.page.locator("#viewer")).to_be_hidden()

    def edit_elsewhere(self):
        shown = tile_ids(self.page) or list(self.model)
        image_id = self.asked("image") or self.chance.choice(shown)
        tag = self.asked("tag") or self.asked("without") or self.chance.choice(TAGS)
        verdict = "remove" if tag in self.model[image_id][0] else "add"
        self.collection.edit(image_id, **{f"{verdict}_tags": [tag]})
        self.note([image_id], tag, verdict)

    def delete_elsewhere(self):
        if shown := [it for it in tile_ids(self.page) if it != self.query]:
            self.collection.delete(image_id := self.chance.choice(shown))
            del self.model[image_id]

    def bring_back_elsewhere(self):
        if gone := {key: value for key, value in self.ever.items() if key not in self.model}:
            self.collection.restore(*gone)
            self.model |= gone

    def possible(self):
        anywhere = [self.reload, self.edit_elsewhere]
        if self.place == "viewer":
            return [*anywhere, self.type_and_step, self.untag, self.close, self.close]
        own = [self.decide] * 3 if self.place == "/review" else [self.tag, self.tag, self.delete]
        elsewhere = [self.delete_elsewhere, self.bring_back_elsewhere]
        return [*anywhere, *own, *elsewhere, *[self.navigate] * 6, self.back, self.open]


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("LOOKALIKE_TEST_SEEDS", 1))))
def test_the_page_equals_the_api_and_only_what_was_meant_changes(
    visit, stack, collection, suggested, seed
):
    tall = {"viewport": {"width": 1280, "height": 1400}, "refusals": [404]}
    page = visit(collection, "/review", tall, tag="red")
    page.add_init_script(f"({BAD_NETWORK})({seed * 7919})")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    session, steps = Session(page, stack, collection, random.Random(seed)), []
    session.check(steps)
    for _ in range(STEPS):
        possible = session.possible()
        rarer_first = [1 / (1 + steps.count(it.__name__)) ** 2 for it in possible]
        [step] = session.chance.choices(possible, rarer_first)
        steps.append(step.__name__)
        step()
        session.check(steps)
