import struct

import imagecodecs
import pytest

from lookalike.files import xmp
from tests.unit.imaging.samples import (
    WITH_METADATA,
    box,
    dng,
    exiftool,
    read,
    save,
    scene,
    with_segment,
)

TYPED = ["dänemark", "for_mom", "2017", "british columbia", "東京", "Smith, John"]
XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"


def packet(tags):
    return xmp.add_keywords(xmp.EMPTY_PACKET, tags)


def with_iptc(keywords, charset=b"", from_xmp=()):
    sets = [(b"\x01\x5a", charset)] * bool(charset) + [(b"\x02\x19", each) for each in keywords]
    block = b"".join(b"\x1c" + kind + struct.pack(">H", len(text)) + text for kind, text in sets)
    resource = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block
    data = with_segment(save(scene(), "JPEG"), 0xED, resource)
    return with_segment(data, 0xE1, XMP_SEGMENT + packet(from_xmp))


def written_by_exiftool(folder, kinds, *arguments):
    for kind in kinds:
        data = dng(scene()) if kind == "DNG" else save(scene(), kind)
        (folder / f"a.{kind.lower()}").write_bytes(data)
    exiftool("-m", "-overwrite_original", *arguments, *folder.iterdir())
    return {kind: read((folder / f"a.{kind.lower()}").read_bytes()).keywords for kind in kinds}


def test_xmp_keywords_stay_as_typed_in_every_format(tmp_path):
    kinds = [*WITH_METADATA, "GIF", "DNG"]
    found = written_by_exiftool(tmp_path, kinds, *(f"-XMP-dc:Subject={tag}" for tag in TYPED))
    assert found == dict.fromkeys(kinds, TYPED)


def test_iptc_keywords_stay_as_typed_in_every_format(tmp_path):
    kinds = ["JPEG", "TIFF", "PNG", "DNG"]
    arguments = ["-IPTC:CodedCharacterSet=UTF8", *(f"-IPTC:Keywords={tag}" for tag in TYPED)]
    assert written_by_exiftool(tmp_path, kinds, *arguments) == dict.fromkeys(kinds, TYPED)


def test_keywords_from_windows_are_read(tmp_path):
    kinds = ["JPEG", "TIFF"]
    found = written_by_exiftool(tmp_path, kinds, "-XPKeywords=" + ";".join(TYPED))
    assert found == dict.fromkeys(kinds, TYPED)


def test_compressed_xmp_in_a_jpeg_xl_is_read():
    packed = box(b"brob", b"xml " + imagecodecs.brotli_encode(packet(TYPED)))
    assert read(save(scene(), "JXL") + packed).keywords == TYPED


def test_keywords_in_the_overflow_of_a_large_xmp_packet_are_read(tmp_path):
    many = [f"{number} {'long ' * 30}word" for number in range(500)]
    found = written_by_exiftool(
        tmp_path, ["JPEG"], "-sep", ";", "-XMP-dc:Subject=" + ";".join(many)
    )
    assert b"xmp/extension" in (tmp_path / "a.jpeg").read_bytes()
    assert found["JPEG"] == many


def test_every_level_of_a_hierarchy_is_a_tag(tmp_path):
    found = written_by_exiftool(
        tmp_path,
        ["JPEG"],
        *("-XMP-dc:Subject=AC/DC", "-XMP-dc:Subject=Odense"),
        "-XMP-lr:HierarchicalSubject=Places|Denmark|odense",
        "-XMP-lr:HierarchicalSubject=darktable|format|jpg",
        *("-XMP-digiKam:TagsList=People/Ann", "-XMP-digiKam:TagsList=AC/DC"),
    )
    assert found["JPEG"] == ["AC/DC", "Odense", "Places", "Denmark", "People", "Ann"]


@pytest.mark.parametrize(
    ("keyword", "encoding", "declared"),
    [
        ("dänemark", "utf-8", b""),
        ("dänemark", "latin-1", b""),
        ("cœur", "cp1252", b""),
        ("Łódź", "iso8859-2", b"\x1b-B"),
        ("Москва", "iso8859-5", b"\x1b-L"),
        ("a" * 62 + "é", "latin-1", b""),
    ],
)
def test_iptc_is_read_in_its_character_set(keyword, encoding, declared):
    assert read(with_iptc([keyword.encode(encoding)], declared)).keywords == [keyword]


def test_cut_and_garbled_iptc_copies_of_xmp_keywords_are_left_out():
    typed = ["x" + "ü" * 40, "dänemark", "東京"]
    copies = [typed[0].encode()[:64], typed[1].encode("mac-roman"), b"??", b"why?", b"only here"]
    assert read(with_iptc(copies, from_xmp=typed)).keywords == [*typed, "why?", "only here"]


def test_broken_xmp_does_not_hide_iptc():
    data = with_iptc([b"kept"], from_xmp=["lost"]).replace(b"<rdf:Bag>", b"<rdf:Bag<")
    assert read(data).keywords == ["kept"]


def test_keywords_that_cannot_be_tags_are_left_out():
    assert read(with_iptc([b" ", b"x" * 201, b"padded\0", b"PADDED"])).keywords == ["padded"]
