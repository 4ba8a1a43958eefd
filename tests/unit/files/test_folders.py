import os
import subprocess
import sys
from pathlib import Path

import pytest

from lookalike import metadata
from lookalike.files.folders import find_images
from lookalike.files.gather import gather
from lookalike.tags import distinct
from tests.support.exiftool import packet

JPEG = b"\xff\xd8\xff\xe0" + bytes(60)


def make(root, files):
    for name, contents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(contents)
    return root


def sidecar(*tags):
    return packet(tags)


def names(found):
    return [image.name for image in found.images]


def tags_by_name(gathered):
    return {image.name: distinct(image.tags + said(image).keywords) for image in gathered.images}


def said(image):
    return metadata.read(None, [path.read_bytes() for path in image.sidecars])


def test_names_are_kept_with_their_folder_in_a_stable_order(tmp_path):
    kept = ["2019/IMG_1.jpg", "2020/IMG_1.jpg", 'a "b" it\'s.jpg', "crème 🎉.jpg"]
    found = find_images([make(tmp_path, dict.fromkeys(reversed(kept), JPEG))])
    assert names(found) == kept
    assert [image.path for image in found.images] == [tmp_path / name for name in kept]


def test_naming_all_that_is_in_a_folder_gives_the_names_of_the_folder(tmp_path):
    kept = ["2019/IMG_1.jpg", "2020/IMG_1.jpg", "a.jpg"]
    make(tmp_path, dict.fromkeys(kept, JPEG))
    for paths in (sorted(tmp_path.iterdir()), [tmp_path / name for name in kept]):
        assert names(find_images(paths)) == kept
    make(tmp_path, {"w/x/y/z/b.jpg": JPEG})
    far_apart = [tmp_path / "2019", tmp_path / "w/x/y/z"]
    assert names(find_images(far_apart)) == ["2019/IMG_1.jpg", "z/b.jpg"]


def test_a_sheet_without_tags_says_so(tmp_path):
    make(tmp_path, {"a.jpg": JPEG, "a.csv": b"file,kind\na.jpg,cat", "b.csv": b"file,tag\na.jpg,x"})
    assert [len(gather([tmp_path], tmp_path / it).notes) for it in ("a.csv", "b.csv")] == [1, 0]


def test_a_renamed_folder_gives_the_same_names(tmp_path):
    before = names(find_images([make(tmp_path / "old", {"x/a.jpg": JPEG})]))
    assert (
        names(find_images([(tmp_path / "old").rename(tmp_path / "new")])) == before == ["x/a.jpg"]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_becomes_valid_text(tmp_path):
    found = find_images([make(tmp_path, {os.fsdecode(b"caf\xe9.jpg"): JPEG})])
    assert names(found) == ["caf%E9.jpg"]
    assert found.images[0].path.read_bytes() == JPEG


def test_images_are_judged_by_content_and_broken_ones_are_kept_to_fail_later(tmp_path):
    files = {"A.JPG": JPEG, "b.txt": JPEG, "c": JPEG, "d.jpg": b"", "e.png": b"<html>"}
    assert names(find_images([make(tmp_path, files)])) == list(files)


def test_clutter_is_passed_over_and_counted(tmp_path):
    clutter = {
        "._a.jpg": b"\0\x05\x16\x07",
        ".DS_Store": b"\0",
        "Thumbs.db": b"\xd0\xcf",
        "@eaDir/a.jpg/SYNOFILE_THUMB_M.jpg": JPEG,
        ".thumbnails/a.jpg": JPEG,
        "a.MOV": b"\0\0\0\x14ftypqt  ",
        "a.THM": JPEG,
        "a.xmp": sidecar("x"),
        "a.psd": b"8BPS",
        "cars.txt": b"BMW, Fiat and the others",
    }
    os.mkfifo(tmp_path / "pipe.jpg")
    found = find_images([make(tmp_path, {"a.jpg": JPEG, **clutter})])
    assert (names(found), found.problems) == (["a.jpg"], [])
    assert found.passed_over == {
        "system file": 3,
        "hidden or system folder": 2,
        "video": 1,
        "sidecar": 2,
        "unsupported image format": 1,
        "not an image": 2,
    }


def test_links_are_followed_once_and_loops_are_counted(tmp_path):
    make(tmp_path, {"photos/z/a.jpg": JPEG, "disk/b.jpg": JPEG, "private.jpg": JPEG})
    root = tmp_path / "photos"
    links = {"alias": "z", "more": "../disk", "z/back": "..", "up": "..", "self.jpg": "self.jpg"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    found = find_images([root])
    assert (names(found), found.problems) == (["more/b.jpg", "z/a.jpg"], [])
    assert found.passed_over == {"link loop": 3, "folder already read": 1}


def test_a_file_that_is_named_is_never_passed_over_nor_found_twice(tmp_path):
    make(tmp_path, {"._a.jpg": b"junk", "b.jpg": JPEG})
    found = find_images([tmp_path / "._a.jpg", tmp_path / "b.jpg", tmp_path])
    assert names(found) == ["._a.jpg", "b.jpg"]


def test_a_missing_path_and_a_dead_link_are_problems(tmp_path):
    (tmp_path / "gone.jpg").symlink_to("nowhere")
    assert find_images([tmp_path / "missing", tmp_path]).problems == [
        f"{tmp_path / name}: No such file or directory" for name in ("missing", "gone.jpg")
    ]


def test_an_unreadable_folder_is_a_problem_and_the_rest_is_found(tmp_path, monkeypatch):
    make(tmp_path, {"a.jpg": JPEG, "shut/b.jpg": JPEG})
    scandir = os.scandir

    def refusing(folder):  # permissions would not stop root
        if folder == tmp_path / "shut":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    gathered = gather([tmp_path])
    assert names(gathered) == ["a.jpg"]
    assert gathered.problems == [f"{tmp_path / 'shut'}: Permission denied"]


@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.xmp", "a.XMP", "a.JPG.Xmp", "A.JPG.XMP", "A.xmp"])
def test_a_sidecar_is_found_in_any_letter_case(tmp_path, name):
    make(tmp_path, {"a.jpg": JPEG, name: sidecar("dänemark", "2017"), "b.jpg": JPEG})
    assert tags_by_name(gather([tmp_path])) == {"a.jpg": ["dänemark", "2017"], "b.jpg": []}


def test_a_sidecar_is_not_taken_from_the_file_that_it_names_exactly(tmp_path):
    make(tmp_path, {"a.jpg": JPEG, "a.jpg.png": JPEG, "a.jpg.xmp": sidecar("x"), "A.JPG": JPEG})
    found = tags_by_name(gather([tmp_path]))
    assert found.pop("a.jpg") == ["x"]
    assert not any(found.values())


def test_a_folder_is_listed_a_fixed_number_of_times_however_many_images_it_has(
    tmp_path, monkeypatch
):
    make(tmp_path, {f"{number}.{kind}": b"" for number in range(50) for kind in ("jpg", "xmp")})
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert len(gather([tmp_path]).images) == 50
    assert 1 <= len(listed) <= 2


@pytest.mark.parametrize("broken", [b"<x:xmpmeta", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'])
def test_a_broken_sidecar_is_a_named_problem_and_costs_nothing_else(tmp_path, broken):
    make(tmp_path, {"a.jpg": JPEG, "a.xmp": broken, "a.jpg.xmp": sidecar("kept")})
    gathered = gather([tmp_path])
    assert tags_by_name(gathered) == {"a.jpg": ["kept"]}
    [problem] = said(gathered.images[0]).problems
    assert problem.startswith("its sidecar is not valid XMP")


def test_tags_from_sheet_sidecar_and_folder_are_joined(tmp_path, monkeypatch):
    sheet = b"file,tags,split\na.jpg,Cats;indoor,train\nnone.jpg,lost,test\n"
    make(
        tmp_path,
        {"cats/a.jpg": JPEG, "cats/a.xmp": sidecar("Tom"), "cats/b.jpg": JPEG, "l.csv": sheet},
    )
    monkeypatch.chdir(tmp_path / "cats")
    gathered = gather([Path()], Path("../l.csv"), tags_from_folder=True)
    assert tags_by_name(gathered) == {"a.jpg": ["Cats", "indoor", "Tom"], "b.jpg": ["cats"]}
    assert [image.attributes for image in gathered.images] == [{"split": "train"}, {}]
    assert [(row.file, row.line) for row in gathered.unmatched] == [("none.jpg", 3)]


def test_the_package_loads_no_numpy_and_no_pillow():
    code = "import sys, lookalike.files.export; print({'numpy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
