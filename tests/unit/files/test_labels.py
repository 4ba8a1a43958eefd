import hashlib
import unicodedata

import pytest

from lookalike.errors import BadInput
from lookalike.files.folders import LocalImage
from lookalike.files.labels import Label, match_labels, read_labels

CLEAN = "file,tags,split\nx/a.jpg,dänemark;british columbia,train\nb c.jpg,2017,test\n"
MEANING = [
    ("x/a.jpg", ["dänemark", "british columbia"], {"split": "train"}),
    ("b c.jpg", ["2017"], {"split": "test"}),
]
SAVED = {
    "clean": CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": 'file;tags;split\nx/a.jpg;"dänemark;british columbia";train\nb c.jpg;2017;test',
    "tags spill": "file;split;tags\nx/a.jpg;train;dänemark;british columbia\nb c.jpg;test;2017",
    "header case": CLEAN.replace("file,tags,split", "File,TAGS,Split"),
    "header words": CLEAN.replace("file,tags", "File name,Keywords"),
    "order": "split,tags,file\ntrain,dänemark;british columbia,x/a.jpg\ntest,2017,b c.jpg",
    "spaces": CLEAN.replace(",", " , ").replace(";", " ; "),
    "spaces around quotes": CLEAN.replace("2017,test\n", ' "2017" , "test" \n'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": 'Tags, by file; 2024\n"Labels\nfile\n,,\n' + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "two rows": CLEAN.replace(";", ",train\nx/a.jpg,DÄNEMARK;"),
    "two sheets": CLEAN + CLEAN,
    "a tag on each line": CLEAN.replace(
        "dänemark;british columbia", '"dänemark\nbritish columbia"'
    ),
    "row numbers": "," + CLEAN.replace("\nx", "\n0,x").replace("\nb", "\n1,b"),
    "class": CLEAN.replace("tags", "class"),
    "numbered": "file,tag1,tag2,split\nx/a.jpg,dänemark,british columbia,train\nb c.jpg,2017,,test",
    "printed lists": CLEAN.replace("2017", "['2017']").replace(
        "dänemark;british columbia", "\"['dänemark', 'british columbia']\""
    ),
    "printed arrays": CLEAN.replace("dänemark;british columbia", "['dänemark' 'british columbia']"),
    "exiftool": 'SourceFile,Subject,split\nx/a.jpg,"dänemark, british columbia",train\n'
    "b c.jpg,2017,test",
    "exiftool -sep": CLEAN.replace("file,tags", "SourceFile,Keywords"),
    "exiftool -G -f": "SourceFile,XMP:Subject,IPTC:Keywords,split\n"
    'x/a.jpg,"dänemark, british columbia",dänemark,train\nb c.jpg,-,2017,test',
    "flat JSON Lines": '{"File": "x/a.jpg", "labels": ["dänemark", "british columbia"], "split": '
    '"train"}\n{"path": "b c.jpg", "Tags": "2017", "split": "test", "box": [1, 2]}',
    "JSON Lines": '{"file": "x/a.jpg", "tags": ["dänemark", "british columbia"], "attributes": '
    '{"split": "train", "note": null}}\r\n\n'
    '{"name": "b c.jpg", "tags": "2017", "attributes": {"split": "test"}}',
}


@pytest.fixture
def read(tmp_path):
    def read(contents):
        path = tmp_path / "labels.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return [(label.file, label.tags, label.attributes) for label in read_labels(path)]

    return read


@pytest.mark.parametrize("way", SAVED)
def test_a_sheet_means_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way]) == MEANING


def test_a_sheet_needs_no_tags_column(read):
    assert read('file,caption\na.jpg,"A dog; it runs, fast"') == [
        ("a.jpg", [], {"caption": "A dog; it runs, fast"})
    ]
    assert read("file\na.jpg\n") == [("a.jpg", [], {})]


@pytest.mark.parametrize(
    "tag", ["Paris, France", "'tis", '"Big" Ben', '"Ariel"', "007", "-5°", "[sic]"]
)
def test_a_tag_stays_as_typed(read, tag):
    assert read('file,tags\na.jpg,"{}"'.format(tag.replace('"', '""'))) == [("a.jpg", [tag], {})]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8"),
        (CLEAN.replace("ä", "a").encode("utf-16-le"), "line 1 holds a NUL byte"),
        ("", "no header with a column named 'file'"),
        ("a.jpg,cat\n", "no header with a column named 'file'"),
        ("file,split,Split\n", "two columns are named 'split'"),
        ("file,tags\na.jpg,cat,dog\n", "line 2: 'dog' is in a column that has no name"),
        ("file;tags;split\na.jpg;cat;dog;train\n", "line 2: 'train' is in a column that has no"),
        ('file,tags\na.jpg,"cat\nb.jpg,dog\n', "line 2: a quotation mark is opened and not"),
        ('file,tags\na.jpg,"cat\nb.jpg,"dog"\n', "line 2: a quotation mark is opened and not"),
        ('file,tags\na.jpg,"cat, dog"\nb.jpg,dog\n', "line 2: is 'cat, dog' one tag or several"),
        ('file,tags\na.jpg,"Cat, dog"\nb.jpg,cat\n', "line 2: is 'Cat, dog' one tag or several"),
        ('file,tags\na.jpg,"a, b"\nb.jpg,"c, d"\n', "line 2: is 'a, b' one tag or several"),
        ("file,tags\na.jpg,cat|dog\nb.jpg,dog|fox\n", "line 2: is 'cat.dog' one tag or several"),
        ("file,tags\n\n,cat\n", "line 3: the row names no file"),
        ("file,split\na.jpg,train\na.jpg,test\n", "lines 2 and 3 give 'a.jpg' two values"),
        ("file,tags\na.jpg," + "x" * 201, "line 2: 201 characters in a tag; the limit is 200"),
        ("file,note\na.jpg," + "x" * 2001, "line 2: 2,001 characters in an attribute"),
        ('{"file": "a.jpg"}\n{"file"', "line 2: not valid JSON"),
        ('{"file": "\\ud800"}', "line 1: not valid JSON"),
        ('[{"file": "a.jpg"}]', "line 1: not a JSON object"),
        ('{"tags": ["cat"]}', "line 1: 'file' is missing"),
        ('{"file": "a.jpg", "attributes": {"n": NaN}}', "line 1: 'n' must be text, a finite"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_sheet_that_cannot_be_understood_names_the_cause(read, contents, cause):
    with pytest.raises(BadInput, match=f"labels.csv: .*{cause}"):
        read(contents)


def test_bars_join_the_levels_of_a_path(read):
    paths = ["People|Family|Rose", "Nature|Plants|Rose", "Nature|Plants", "Nature", "Rose"]
    sheet = "file,tags\n" + "".join(f"{n}.jpg,{path}\n" for n, path in enumerate(paths))
    assert [tags for _, tags, _ in read(sheet)] == [[path] for path in paths]


@pytest.mark.parametrize(
    "contents",
    [
        "file,sizes[],note\na.jpg,S; M,x;y",
        "file,sizes,note\na.jpg,\"['S', 'M']\",x;y",
        'file,sizes,note\na.jpg,"[""S"",""M""]",x;y',
        '{"file": "a.jpg", "sizes": ["S", "M"], "note": "x;y", "none": [], "vector": [0.5]}',
    ],
)
def test_an_attribute_can_be_a_list(read, contents):
    assert read(contents) == [("a.jpg", [], {"sizes": ["S", "M"], "note": "x;y"})]


def test_a_missing_sheet_names_the_cause(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        read_labels(tmp_path / "labels.csv")


def match(root, files, rows):
    """`files` are 'folder given:name', and the sheet lies in `root`."""
    pairs = [file.split(":") for file in files]
    images = [LocalImage(root / folder / name, name) for folder, name in pairs]
    labels = [Label(file, [f"row {line}"], {}, line) for line, file in enumerate(rows, 1)]
    matched = match_labels(labels, images, root / "labels.csv")
    return [matched.labels[it][0].tags if it in matched.labels else [] for it in images], matched


@pytest.mark.parametrize(
    "row",
    [
        "x/é 1.jpg",
        "./x/é 1.jpg",
        "x\\é 1.jpg",
        "data/images/x/é 1.jpg",
        "images/x/é 1.jpg",
        "{root}/data/images/x/é 1.jpg",
        "é 1.jpg",
        "X/É 1.JPG",
        "x/é\u00a01.jpg",
        unicodedata.normalize("NFD", "x/é 1.jpg"),
    ],
)
def test_a_row_finds_its_file_however_the_path_is_spelled(tmp_path, row):
    files = ["data/images:x/é 1.jpg", "data/images:y/b.jpg"]
    assert match(tmp_path, files, [row.format(root=tmp_path)])[0] == [["row 1"], []]


def test_an_exact_name_wins_over_a_loose_one(tmp_path):
    tags, _ = match(tmp_path, ["i:a.jpg", "i:A.jpg", "i:x/a.jpg"], ["A.jpg", "a.jpg"])
    assert tags == [["row 2"], ["row 1"], []]


def test_two_spellings_of_one_file_are_merged(tmp_path):
    assert match(tmp_path, ["i:x/a.jpg"], ["x/a.jpg", "a.jpg"])[0] == [["row 1", "row 2"]]


def test_a_row_for_another_folder_matches_nothing_and_is_reported(tmp_path):
    tags, matched = match(tmp_path, ["i:x/a.jpg", "i:b.jpg"], ["y/a.jpg", "b.jpg"])
    assert (tags, [row.file for row in matched.unmatched]) == ([[], ["row 2"]], ["y/a.jpg"])


def test_labels_that_name_none_of_the_pictures_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"for other pictures.*'y/a.jpg'.*'x/a.jpg'"):
        match(tmp_path, ["i:x/a.jpg"], ["y/a.jpg"])


@pytest.mark.parametrize("files", [["i:x/a.jpg", "i:y/a.jpg"], ["x:a.jpg", "y:a.jpg"]])
def test_a_row_that_could_mean_two_files_tags_neither_and_is_reported(tmp_path, files):
    tags, matched = match(tmp_path, files, ["a.jpg", "y/a.jpg"])
    assert tags == [[], ["row 2"]]
    [problem] = matched.problems
    assert "line 1: 'a.jpg' could be" in problem


def test_exported_rows_of_one_name_find_their_files_by_content(tmp_path):
    images, labels = [], []
    for animal in ("cat", "dog"):
        (tmp_path / animal).write_text(animal)
        images.append(LocalImage(tmp_path / animal, "a.jpg"))
        labels.append(Label("a.jpg", [animal], {}, 1, hashlib.sha256(animal.encode()).hexdigest()))
    matched = match_labels(labels, images, tmp_path / "export.csv")
    assert [matched.labels[image][0].tags for image in images] == [["cat"], ["dog"]]

    matched = match_labels(labels[:1], images[1:], tmp_path / "export.csv")
    assert not matched.labels and "not the file that was exported" in matched.problems[0]
