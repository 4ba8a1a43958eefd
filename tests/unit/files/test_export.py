import csv
import hashlib
import io
import random
import re

import pytest

from lookalike import limits
from lookalike.files.export import write_csv, write_jsonl
from lookalike.files.labels import read_labels
from lookalike.library.presenting import present
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.tagged import GUESSED, PERSON
from lookalike.tags import distinct

TAGS = ["dänemark", "2017", "a;b", '<b> & "c"', "=1+1", "東京"]


def record(name, tags, attributes=None, also=()):
    """Every other tag is a guess."""
    digest = hashlib.sha256(repr((name, tags)).encode()).hexdigest()
    files = [
        FileRecord(name=each, sha256=digest, size=1, attributes=attributes or {})
        for each in (name, *also)
    ]
    origins = {tag: GUESSED if place % 2 else PERSON for place, tag in enumerate(tags)}
    return present(ImageRecord(id=digest, row=1, added=0, files=files, tags=origins))


def awkward_records():
    chance = random.Random(0)

    def text():
        return "".join(chance.choices("=+-@'\";,|\\ \t\r\n\u2028{}aé", k=chance.randint(1, 6)))

    def words(count):
        return distinct(word for _ in range(count) if (word := text().strip()))

    columns = {"file": "x", "tags": 1, "attributes": 1.0, "lookalike_id": True, "Split": "007"}
    full = [f"{number:0{limits.MAX_TAG_LENGTH}}" for number in range(limits.MAX_TAGS_PER_IMAGE)]
    return [
        record("x/a.jpg", TAGS, columns, also=["copy of a.jpg"]),
        record("x/a.jpg", ["same name"], {"file": "y"}),
        record("file", ["tags"]),
        record("full.jpg", full),
        *(record(text(), words(3), {key: text() for key in words(2)}) for _ in range(1000)),
    ]


@pytest.mark.parametrize("write", [write_csv, write_jsonl])
def test_an_export_is_read_back_unchanged(tmp_path, write):
    records = list({each.id: each for each in awkward_records()}.values())
    with (tmp_path / "export").open("w", encoding="utf-8", newline="") as stream:
        write(iter(records), stream)
    labels = read_labels(tmp_path / "export")
    assert [(it.file, it.tags + it.guesses, it.guesses, repr(it.attributes)) for it in labels] == [
        (name, it.tags, it.bulk_tags, repr(it.attributes)) for it in records for name in it.names
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_runs_as_a_formula_whatever_separator_the_spreadsheet_expects(separator):
    stream = io.StringIO(newline="")
    write_csv(awkward_records()[4:], stream)
    stream.seek(0)
    cells = [cell for row in csv.reader(stream, delimiter=separator) for cell in row]
    assert len(cells) > 1000
    assert [cell for cell in cells if re.match(r"\s*[=+\-@]", cell)] == []
