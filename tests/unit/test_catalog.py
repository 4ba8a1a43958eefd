import random
from collections import Counter

import pytest

from lookalike.library.images import edited
from lookalike.mirror.catalog import Catalog, union
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.filters import Filter
from lookalike.schemas.images import Edit
from lookalike.tags import tag_key

TAGS = ["sea", "SEA", "Straße", "strasse", "hill", "2017"]


def changed(record, chance):
    some = chance.sample(TAGS, chance.randrange(3))
    field = chance.choice(["add_tags", "add_tags", "remove_tags", "reject_tags", "unreject_tags"])
    to = chance.choice([*TAGS, None])
    return chance.choice(
        [
            edited(record, Edit(**{field: some})),
            edited(record, Edit(set_attributes={"shelf": chance.randrange(3)})),
            record.but(stage="ready"),
            record.but(suggested=[(tag, chance.choice([40, 90])) for tag in some[:1]]),
            record.accepted_in_bulk("1-a", None, 50),
            record.without_bulk_step("1-a"),
            record.renamed(lambda tag: to if tag_key(tag) in map(tag_key, some) else tag),
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_catalog_always_says_what_the_records_do(seed):
    chance, catalog, records = random.Random(seed), Catalog(), {}
    for _ in range(400):
        row = chance.randrange(1, 20)
        if chance.random() < 0.05:
            records.pop(row, None)
            catalog.remove(row)
        elif chance.random() < 0.05:
            catalog.set_context(frozenset(map(tag_key, chance.sample(TAGS, 2))))
        else:
            file = FileRecord(name="x", sha256="x", size=1)
            fresh = ImageRecord(id="x", row=row, files=(file,), added=0, stage="accepted")
            records[row] = changed(records.get(row, fresh), chance)
            catalog.put(records[row])

        ready = [record for record in records.values() if record.ready]
        for record in records.values():
            keys = [tag_key(tag) for tag in (*record.all_tags, *record.rejected)]
            assert len(keys) == len(set(keys)), "a tag is given, accepted or rejected, and once"
        assert +catalog.taught_counts == Counter(tag_key(tag) for it in ready for tag in it.taught)
        assert set(catalog.mask(catalog.ready).nonzero()[0]) == {it.row for it in ready}
        for found, context in ((catalog.examples, set()), (catalog.looked_at, catalog.context)):
            expected = {
                it.row for it in ready if {*map(tag_key, it.taught)} - context or it.rejected
            }
            assert set(found.mask.nonzero()[0]) == set(found.rows) == expected
        assert set(catalog.with_tag("Sea")) == {
            row for row, it in records.items() if "sea" in map(tag_key, it.all_tags)
        }
        assert set(catalog.table.select(Filter(where={"shelf": "1"})).rows.nonzero()[0]) == {
            it.row for it in ready if it.attributes == {"shelf": 1}
        }
        still_open = [it for it in catalog.postings(None, "suggested") if it.detail != -1]
        assert set(union(still_open)) == {row for row, it in records.items() if it.open_suggestions}
