import csv
import hashlib
import io
import json
import random
import re
import subprocess
from pathlib import Path

import pytest
from pydantic import BaseModel

from lookalike import limits
from lookalike.files import xmp
from lookalike.files.export import write_csv, write_jsonl, write_sidecars
from lookalike.files.labels import read_labels
from lookalike.files.sidecars import SidecarIndex
from lookalike.tags import distinct
from tests.support.exiftool import command

TAGS = ["dänemark", "2017", "a;b", '<b> & "c"', "=1+1", "東京"]
SHELL = (
    '<?xml version="1.0" encoding="{encoding}"?>\n<!-- by hand, é -->\n'
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<r:Description r:about="uuid:1" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    ' xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:Label="one&#xA;two">'
    "{subject}</r:Description></r:RDF></x:xmpmeta>"
)


class Record(BaseModel):
    id: str
    name: str
    names: list[str]
    tags: list[str]
    attributes: dict[str, str | int | float | bool]


def content(name, tags):
    return repr((name, tags)).encode()


def record(name, tags, attributes=None, also=()):
    digest = hashlib.sha256(content(name, tags)).hexdigest()
    return Record(id=digest, name=name, names=[name, *also], tags=tags, attributes=attributes or {})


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


def sidecar_tags(image):
    return [
        tag
        for path in SidecarIndex().sidecars_of(image)
        for tag in xmp.read_keywords(path.read_bytes())
    ]


def exiftool(folder):
    output = subprocess.check_output([*command(), "-json", "-r", "-ext", "xmp", "."], cwd=folder)
    return {it["SourceFile"][2:]: it for it in json.loads(output, parse_int=str)}


@pytest.mark.parametrize("write", [write_csv, write_jsonl])
def test_an_export_is_read_back_unchanged(tmp_path, write):
    records = list({each.id: each for each in awkward_records()}.values())
    with (tmp_path / "export").open("w", encoding="utf-8", newline="") as stream:
        write(iter(records), stream)
    read = [(it.file, it.tags, repr(it.attributes)) for it in read_labels(tmp_path / "export")]
    assert read == [(name, it.tags, repr(it.attributes)) for it in records for name in it.names]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_runs_as_a_formula_whatever_separator_the_spreadsheet_expects(separator):
    stream = io.StringIO(newline="")
    write_csv(awkward_records()[4:], stream)
    stream.seek(0)
    cells = [cell for row in csv.reader(stream, delimiter=separator) for cell in row]
    assert len(cells) > 1000
    assert [cell for cell in cells if re.match(r"\s*[=+\-@]", cell)] == []


def test_exiftool_reads_a_sidecar_for_each_name_and_no_original_changes(tmp_path):
    (tmp_path / "x").mkdir()
    for name in ("a.jpg", "x/é.jpg"):
        (tmp_path / name).write_bytes(content("a.jpg", TAGS))
    records = [record("a.jpg", TAGS, also=["x/é.jpg"]), record("bare.jpg", [])]
    report = write_sidecars(records, tmp_path)
    assert (report.written, report.untagged, report.problems) == (2, 1, [])
    found = {name: tags["Subject"] for name, tags in exiftool(tmp_path).items()}
    assert found == {"a.jpg.xmp": TAGS, "x/é.jpg.xmp": TAGS}
    assert sidecar_tags(tmp_path / "a.jpg") == TAGS
    assert (tmp_path / "a.jpg").read_bytes() == content("a.jpg", TAGS)
    assert write_sidecars(records, tmp_path).unchanged == 2


def test_an_existing_sidecar_keeps_all_that_it_had(tmp_path):
    subjects = {
        "none": ("", []),
        "bag": ("<dc:subject><r:Bag><r:li>old</r:li></r:Bag></dc:subject>", ["old"]),
        "seq": ("<dc:subject><r:Seq><r:li>old</r:li></r:Seq></dc:subject>", ["old"]),
        "empty bag": ("<dc:subject><r:Bag/></dc:subject>", []),
        "empty": ("<dc:subject/>", []),
        "text": ("<dc:subject>old</dc:subject>", ["old"]),
    }
    for name, (subject, _) in subjects.items():
        (tmp_path / f"{name}.XMP").write_text(
            SHELL.format(encoding="UTF-8", subject=subject), "utf-8"
        )
        (tmp_path / f"{name}.XMP").chmod(0o640)
    assert write_sidecars([record(name, TAGS) for name in subjects], tmp_path).problems == []
    found = exiftool(tmp_path)
    assert len(found) == len(list(tmp_path.iterdir())) == len(subjects)
    for name, (_, old) in subjects.items():
        tags, path = found[f"{name}.XMP"], tmp_path / f"{name}.XMP"
        assert (tags["Subject"], tags["Rating"], tags["Label"]) == (old + TAGS, "4", "one\ntwo")
        assert "Warning" not in tags
        assert "<!-- by hand, é -->" in path.read_text("utf-8")
        assert path.stat().st_mode & 0o777 == 0o640


def test_a_sidecar_in_another_encoding_stays_valid(tmp_path):
    (tmp_path / "a.xmp").write_text(SHELL.format(encoding="ISO-8859-1", subject=""), "latin-1")
    write_sidecars([record("a", TAGS)], tmp_path)
    assert sidecar_tags(tmp_path / "a") == TAGS


@pytest.mark.parametrize(
    "contents",
    [
        b"<x:xmpmeta",
        b"\xff\xd8\xff",
        b"<notes/>",
        SHELL.format(encoding="UTF-16", subject="").encode("utf-16"),
    ],
    ids=["cut", "image", "other XML", "UTF-16"],
)
def test_a_sidecar_that_cannot_be_added_to_is_left_alone_and_reported(tmp_path, contents):
    (tmp_path / "a.jpg.xmp").write_bytes(contents)
    report = write_sidecars([record("a.jpg", TAGS), record("b.jpg", TAGS)], tmp_path)
    assert (tmp_path / "a.jpg.xmp").read_bytes() == contents
    assert (report.written, [it.split(":")[0] for it in report.problems]) == (1, ["a.jpg.xmp"])


def test_a_failed_write_leaves_the_old_sidecar_and_no_litter(tmp_path, monkeypatch):
    write_sidecars([record("a.jpg", ["old"])], tmp_path)

    def disk_full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", disk_full)
    report = write_sidecars([record("a.jpg", ["new"])], tmp_path)
    assert report.problems == ["a.jpg.xmp: No space left on device"]
    assert sidecar_tags(tmp_path / "a.jpg") == ["old"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg.xmp"]


def test_no_name_leads_out_of_the_folder(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    (folder / "b.jpg.xmp").symlink_to(tmp_path / "b.xmp")
    names = [
        "../a.jpg",
        "x/../../a.jpg",
        str(tmp_path / "a.jpg"),
        "link/a.jpg",
        "b.jpg",
        "a\0",
        "x" * 300,
        "x" * 300 + "/a",
    ]
    report = write_sidecars([record(name, TAGS) for name in names], folder)
    assert (report.written, len(report.problems)) == (0, len(names))
    assert list(tmp_path.iterdir()) == [folder]


def test_two_images_with_one_name_do_not_share_their_tags(tmp_path):
    report = write_sidecars([record("a.jpg", ["cat"]), record("a.jpg", ["dog"])], tmp_path)
    assert sidecar_tags(tmp_path / "a.jpg") == ["cat"]
    assert "another image has the same name" in report.problems[0]


def test_a_sidecar_goes_only_beside_its_own_image(tmp_path):
    (tmp_path / "a.jpg").write_bytes(content("a.jpg", ["bus"]))
    records = [record("a.jpg", ["horse"]), record("b.jpg", ["horse"]), record("a.jpg", ["bus"])]
    report = write_sidecars(records, tmp_path)
    assert (report.written, report.elsewhere) == (1, 1)
    assert report.problems == [
        "a.jpg.xmp: the file of that name is another image, or has been changed"
    ]
    assert [path.name for path in tmp_path.glob("*.xmp")] == ["a.jpg.xmp"]
    assert sidecar_tags(tmp_path / "a.jpg") == ["bus"]
    assert "No tagged image is there" in write_sidecars(records[1:2], tmp_path).problems[0]
