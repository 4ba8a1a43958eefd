"""Every operator, order, cursor and count, while images come, change and go."""

import pickle
import random
from types import SimpleNamespace

import pytest

from lookalike.finding import orders, values
from lookalike.mirror.catalog import Catalog
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.facts import Facts
from lookalike.schemas.filters import FacetQuery
from lookalike.schemas.search import Query
from lookalike_searcher import listing
from lookalike_searcher.results import ResultMaker
from tests.support import brute_force

FACETS = ["year", "month", "day", "camera", "rating", "tags", "folder", "attributes", "price"]


class Library:
    """A catalog, and the same images as plain dictionaries."""

    def __init__(self, chance, size):
        self.chance, self.size = chance, size
        self.catalog, self.images, self._records = Catalog(), {}, {}
        self.collection = SimpleNamespace(descriptors=["classic"], stored_records=self.stored)
        for _ in range(size):
            self.change()

    def stored(self, rows):
        return [self._records[row].as_stored().encode() for row in rows]

    def change(self):
        row = self.chance.randrange(1, self.size)
        if self.chance.random() < 0.15:
            self.images.pop(row, None)
            self.catalog.remove(row)
        else:
            self.put(row, brute_force.random_image(self.chance))
        return row

    def put(self, row, image):
        self.images[row] = image
        self._records[row] = ImageRecord(
            id=str(row),
            row=row,
            added=image["added"],
            stage=self.chance.choice(["browsable", "ready"]),
            facts=Facts(**image["facts"]),
            tags=dict.fromkeys(image["tags"], "person"),
            files=[
                FileRecord(
                    name="Scans/gone", sha256="", size=1, attributes={"absent": 1}, deleted="1"
                ),
                *(FileRecord(sha256="", size=1, **file) for file in image["files"]),
            ],
        )
        self.catalog.put(self._records[row])

    def page(self, **query):
        return listing.listing(self, Query(**query), ResultMaker(self))

    def expected(self, asked, sort):
        rows = [
            it for it in sorted(self.images) if brute_force.passing_files(self.images[it], asked)
        ]
        return brute_force.in_order({row: self.images[row] for row in rows}, sort)


@pytest.fixture(params=range(6))
def library(request, monkeypatch):
    monkeypatch.setattr(orders, "_FIRST_STRIDE", 5)
    if request.param % 2:  # as with more distinct values than are remembered
        monkeypatch.setattr(values, "_REMEMBERED", 3)
    return Library(random.Random(request.param), size=120 if request.param < 2 else 40)


def test_listings_and_counts(library):
    chance, telling = library.chance, 0
    for step in range(200):
        library.change()
        if step % 90 == 89:
            library.catalog = pickle.loads(pickle.dumps(library.catalog))
        asked, sort = brute_force.random_filter(chance), chance.choice(brute_force.SORTS)
        expected, offset = library.expected(asked, sort), chance.choice([0, 0, 3])
        telling += 0 < len(expected) < len(library.images)

        page = library.page(**asked, sort=sort, offset=offset, k=8)
        assert [int(it.id) for it in page.results] == expected[offset : offset + 8], asked
        assert page.total == len(expected)
        assert (page.cursor is not None) == (len(expected) > offset + 8)
        assert page.unknown == (["absent"] if "absent" in asked.get("where", {}) else [])
        for result in page.results:
            passing = brute_force.passing_files(library.images[int(result.id)], asked)
            assert result.name == passing[0]["name"]

        by = chance.choice(FACETS)
        counted = listing.facets(library, FacetQuery(**asked, by=by)).facets[by]
        wanted = brute_force.counts(library.images.values(), asked, by)
        fold = str.lower if by == "camera" else brute_force.as_text
        assert {fold(it.value): it.count for it in counted} == {
            fold(value): count for value, count in wanted.items()
        }, (by, asked)
    assert telling > 80, "most filters should pass some images, and not all"


def test_cursors_neither_repeat_nor_skip_while_images_change(library):
    chance = library.chance
    for sort in brute_force.SORTS * 4:
        asked = chance.choice([{}, brute_force.random_filter(chance)])
        before, seen, changed, cursor = library.expected(asked, sort), [], set(), None
        while True:
            page = library.page(**asked, sort=sort, k=chance.randint(1, 9), cursor=cursor)
            seen += [int(it.id) for it in page.results]
            if not (cursor := page.cursor):
                break
            changed.add(library.change())  # which may delete the very image of the cursor
            row = chance.choice(list(library.images))
            if not asked:  # an edit that leaves the sorted field alone must not move the image
                files = [it | {"attributes": {"price": 1}} for it in library.images[row]["files"]]
                library.put(row, library.images[row] | {"files": files, "tags": ["boat"]})
        assert [it for it in seen if it not in changed] == [
            it for it in before if it not in changed
        ]


def test_a_listing_by_group_has_the_first_image_of_each(library):
    for sort in brute_force.SORTS:
        asked, expected, groups = brute_force.random_filter(library.chance), [], set()
        for row in library.expected(asked, sort):
            files = brute_force.passing_files(library.images[row], asked)
            held = [value for file in files for value in brute_force.values_of(file, "colour")]
            group = brute_force.as_text(held[0]) if held else row
            expected += [] if group in groups else [row]
            groups.add(group)
        page = library.page(**asked, sort=sort, group_by="colour", k=200)
        assert [int(it.id) for it in page.results] == expected


def test_a_fact_that_no_image_has_gives_way_to_its_attribute_unless_it_is_insisted_on():
    library = Library(random.Random(0), size=0)
    file = {"name": "a.jpg", "attributes": {"year": 1962}}
    library.put(1, {"files": [file], "facts": {}, "tags": [], "added": 0})

    def counted():
        found = listing.facets(library, FacetQuery(by=["year", "facts.year", "attributes.year"]))
        return [[it.value for it in values] for values in found.facets.values()]

    assert counted() == [[1962], [], [1962]]
    library.put(1, library.images[1] | {"facts": {"taken": "2008-05-17T14:30:00"}})
    assert counted() == [["2008"], ["2008"], [1962]]
