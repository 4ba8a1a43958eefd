import re
from pathlib import Path

import pytest

from lookalike import metadata
from lookalike.errors import BadInput
from lookalike.files.sidecars import SidecarIndex
from lookalike.limits import MAX_TAGS_PER_IMAGE
from lookalike.metadata import exiftool
from lookalike.metadata.disk import OnDisk
from lookalike.metadata.keywords import Said
from tests.support.exiftool import edit, packet, tags_of
from tests.unit.imaging.samples import dng, read, save, scene

TAGS = ["Places|Dänemark|Odense", "2017", "a;b", '<b> & "c"', "AC/DC", "東京"]
WORDS = ["Places", "Dänemark", "Odense", 2017, *TAGS[2:]]
SHELL = (
    '<?xml version="1.0" encoding="{encoding}"?>\n<!-- by hand, é -->\n'
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<r:Description r:about="uuid:1" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    ' xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:Label="one&#xA;two"'
    "{rest}</r:RDF></x:xmpmeta>"
)


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "a.jpg").write_bytes(save(scene(), "JPEG"))
    return tmp_path / "a.jpg"


def on_disk(path):
    namesakes = [it for it in path.parent.glob(f"{path.stem}.*") if it.suffix.lower() != ".xmp"]
    others = [it for it in namesakes if it != path]
    return OnDisk(path, SidecarIndex().sidecars_of(path), others)


def write(path, tags, guesses=(), embed=False):
    """Returns the names of what was written, and checks that doing it again writes nothing."""
    wanted = Said.of(tags, guesses)
    rewrites = on_disk(path).rewrites(wanted, embed, always_sidecar=True)
    for rewrite in rewrites:
        rewrite.apply()
    assert on_disk(path).rewrites(wanted, embed, always_sidecar=True) == []
    assert (said(path).keywords, said(path).guesses) == (list(tags), list(guesses))
    return [rewrite.path.name for rewrite in rewrites]


def said(path):
    return metadata.read(path, [it.read_bytes() for it in SidecarIndex().sidecars_of(path)])


def test_a_new_sidecar_has_the_hierarchy_and_its_flat_words(photo):
    before = photo.read_bytes()
    assert write(photo, TAGS, guesses=["東京"]) == ["a.jpg.xmp"]
    found = tags_of(f"{photo}.xmp", "-validate", "-warning", "-XMP:all")
    assert (found["Subject"], found["Validate"]) == (WORDS, "OK")
    assert list(map(str, found["HierarchicalSubject"])) == TAGS
    assert photo.read_bytes() == before


def test_every_list_that_a_sidecar_has_is_written(photo):
    sidecar = photo.with_suffix(".xmp")
    edit(
        *("-TagsList=old/one", "-LastKeywordXMP=old/one", "-CatalogSets=old|one"),
        '-XMP-acdsee:Categories=<Categories><Category Assigned="1">old</Category></Categories>',
        *("-HierarchicalSubject=darktable|format|jpg", "-Subject=jpg", "-Subject=one", sidecar),
    )
    assert write(photo, ["Birds|Wren", "R&B"]) == ["a.xmp"]
    found = tags_of(sidecar)
    assert found["TagsList"] == found["LastKeywordXMP"] == ["Birds/Wren", "R&B"]
    assert found["CatalogSets"] == ["Birds|Wren", "R&B"]
    assert found["HierarchicalSubject"] == ["Birds|Wren", "R&B", "darktable|format|jpg"]
    assert found["Subject"] == ["Birds", "Wren", "R&B", "jpg"]
    assert found["Categories"] == (
        '<Categories><Category Assigned="0">Birds<Category Assigned="1">Wren</Category></Category>'
        '<Category Assigned="1">R&amp;B</Category></Categories>'
    )


@pytest.mark.parametrize(
    ("rest", "encoding"),
    [
        ("/>", "UTF-8"),
        ("></r:Description>", "ISO-8859-1"),
        (' dc:subject="old"/>', "UTF-8"),
        ("><dc:subject><r:Seq><r:li>old</r:li></r:Seq></dc:subject></r:Description>", "UTF-8"),
        ("><dc:subject><r:Bag/></dc:subject></r:Description>", "UTF-8"),
        ("><dc:subject/></r:Description>", "UTF-8"),
    ],
)
def test_all_else_in_a_sidecar_stays_byte_for_byte(photo, rest, encoding):
    sidecar = Path(f"{photo}.XMP")
    sidecar.write_text(SHELL.format(encoding=encoding, rest=rest), encoding)
    sidecar.chmod(0o640)
    assert write(photo, TAGS) == ["a.jpg.XMP"]
    lists = r"\s*<(dc:subject|lr:\w+|lookalike:\w+) .*?</\1>\s*"
    others = re.sub(lists, "", sidecar.read_text(encoding), flags=re.DOTALL)
    assert others == SHELL.format(encoding=encoding, rest="></r:Description>")
    assert sidecar.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "contents",
    [b"<x:xmpmeta", b"\xff\xd8\xff", b"<notes/>", packet(["old"]).decode().encode("utf-16")],
    ids=["cut", "image", "other XML", "UTF-16"],
)
def test_a_sidecar_that_cannot_be_written_to_is_left_alone(photo, contents):
    Path(f"{photo}.xmp").write_bytes(contents)
    with pytest.raises(BadInput, match="XMP"):
        write(photo, TAGS)
    assert Path(f"{photo}.xmp").read_bytes() == contents


def test_a_sidecar_that_says_it_all_already_is_not_touched(photo):
    Path(f"{photo}.xmp").write_bytes(packet(["Wren"], ["Birds|Wren", "darktable|changed"]))
    assert write(photo, ["Birds|Wren"]) == []


def test_a_keyword_too_long_to_be_a_tag_stays_in_the_sidecar(photo):
    Path(f"{photo}.xmp").write_bytes(packet(["x" * 201]))
    write(photo, ["cat"])
    assert tags_of(f"{photo}.xmp")["Subject"] == ["cat", "x" * 201]


def test_as_many_tags_as_an_image_can_have_are_written(photo):
    write(photo, [f"Branch {number}|{number}" for number in range(MAX_TAGS_PER_IMAGE)])


def test_the_raw_file_of_a_pair_gets_both_names_and_keeps_its_tags_to_itself(photo):
    raw = photo.with_suffix(".nef")
    raw.write_bytes(dng(scene()))
    assert write(raw, ["raw"], embed=True) == ["a.nef.xmp", "a.xmp"]
    assert said(photo).keywords == []
    assert write(photo, ["jpeg"]) == ["a.jpg.xmp"]
    assert said(raw).keywords == ["raw"]
    edit("-Subject=developed", photo.with_suffix(".xmp"))
    assert (said(raw).keywords, said(photo).keywords) == (["developed"], ["jpeg"])


def test_a_sidecar_that_two_equals_share_is_overruled_and_not_changed(photo):
    photo.with_suffix(".png").write_bytes(save(scene(), "PNG"))
    photo.with_suffix(".xmp").write_bytes(packet(["both"]))
    assert write(photo, ["jpeg"]) == ["a.jpg.xmp"]
    assert said(photo.with_suffix(".png")).keywords == ["both"]


def test_a_sidecar_withdraws_what_stays_in_the_file_and_follows_what_leaves_it(photo):
    edit("-Subject=wrong", "-Subject=cat", "-Subject=dog", "-PersonInImage=Ann", photo)
    write(photo, ["cat", "dog"])
    edit("-Subject-=cat", "-Subject+=new", photo)
    assert said(photo).keywords == ["dog", "new"]


@pytest.mark.parametrize(
    "removal", ["-HierarchicalSubject-=Birds|Wren", "-Subject-=Wren", "-TagsList-=Birds/Wren"]
)
def test_a_keyword_that_left_any_list_is_gone(photo, removal):
    edit("-TagsList=old", f"{photo}.xmp")
    write(photo, ["Birds|Wren", "cat"])
    edit(removal, f"{photo}.xmp")
    assert said(photo).keywords == ["cat"]


def test_embedding_changes_nothing_but_the_keywords(tmp_path):
    files = {f"{kind}.{kind.lower()}": save(scene(), kind) for kind in ("JPEG", "TIFF", "PNG")}
    files |= {"b.webp": save(scene(), "WEBP"), "c.heic": save(scene(), "HEIF")}
    files |= {"d.dng": dng(scene(), 6), "film.jpg": files["JPEG.jpeg"] + b"ftypmp42 a film"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    edit("-Artist=Bo", "-IPTC:City=Århus", "-IPTC:Keywords=old", "-XMP:Rating=3", tmp_path)
    for name, data in files.items():
        facts = said(tmp_path / name).facts
        assert write(tmp_path / name, TAGS, ["2017"], embed=True) == [name]
        assert read((tmp_path / name).read_bytes()).pixels == read(data).pixels
        assert said(tmp_path / name).facts == facts
    found = tags_of(tmp_path / "film.jpg")
    assert (found["Subject"], found["Keywords"], found["City"]) == (WORDS, WORDS[:-1], "Århus")
    assert (tmp_path / "film.jpg").read_bytes().endswith(b"ftypmp42 a film")
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)


@pytest.mark.parametrize(
    ("damage", "what"),
    [
        (lambda data: data.replace(b"Bo Berg", b"Bo Borg"), "Artist"),
        (lambda data: data[:-9] + b"\0" + data[-9:], "ImageDataHash"),
    ],
)
def test_a_copy_that_differs_in_anything_else_does_not_replace_the_file(
    photo, monkeypatch, damage, what
):
    edit("-Artist=Bo Berg", photo)
    before, ask = photo.read_bytes(), exiftool.ask

    def careless(*request):
        answer = ask(*request)
        if request[0] == "write":
            copy = Path(request[2].decode())
            copy.write_bytes(damage(copy.read_bytes()))
        return answer

    monkeypatch.setattr(exiftool, "ask", careless)
    with pytest.raises(BadInput, match=f"would change its .*{what}"):
        write(photo, TAGS, embed=True)
    assert (photo.read_bytes(), list(photo.parent.iterdir())) == (before, [photo])


def test_a_file_that_is_read_only_or_changed_meanwhile_is_left_alone(photo):
    (rewrite,) = on_disk(photo).rewrites(Said.of(TAGS, ()), embed=True, always_sidecar=True)
    edit("-Rating=5", photo)
    with pytest.raises(BadInput, match="another program changed it"):
        rewrite.apply()
    photo.chmod(0o444)
    with pytest.raises(BadInput, match="read-only"):
        write(photo, TAGS, embed=True)
    assert (said(photo).keywords, list(photo.parent.iterdir())) == ([], [photo])
