import io
import struct

import imagecodecs
import pytest

from lookalike import metadata
from tests.support.exiftool import edit, packet
from tests.unit.imaging.samples import WITH_METADATA, box, dng, save, scene, with_segment

TYPED = ["dänemark", "for_mom", "2017", "british columbia", "東京", "Smith, John"]
XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"


def keywords(data, *sidecars):
    return metadata.read(io.BytesIO(data), sidecars).keywords


def iptc(words):
    return b"".join(b"\x1c\x02\x19" + struct.pack(">H", len(word)) + word for word in words)


def with_iptc(words, from_xmp=()):
    block = iptc(words)
    resource = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block
    data = with_segment(save(scene(), "JPEG"), 0xED, resource)
    return with_segment(data, 0xE1, XMP_SEGMENT + packet(from_xmp))


def written_by_exiftool(folder, kinds, *arguments):
    for kind in kinds:
        data = dng(scene()) if kind == "DNG" else save(scene(), kind)
        (folder / f"a.{kind.lower()}").write_bytes(data)
    edit(*arguments, *folder.iterdir())
    return {kind: metadata.read(folder / f"a.{kind.lower()}").keywords for kind in kinds}


def test_xmp_keywords_stay_as_typed_in_every_format(tmp_path):
    kinds = [*WITH_METADATA, "GIF", "DNG"]
    found = written_by_exiftool(tmp_path, kinds, *(f"-XMP-dc:Subject={tag}" for tag in TYPED))
    assert found == dict.fromkeys(kinds, TYPED)


def test_iptc_keywords_stay_as_typed_in_every_format(tmp_path):
    kinds = ["JPEG", "TIFF", "PNG", "DNG"]
    arguments = ["-IPTC:CodedCharacterSet=UTF8", *(f"-IPTC:Keywords={tag}" for tag in TYPED)]
    assert written_by_exiftool(tmp_path, kinds, *arguments) == dict.fromkeys(kinds, TYPED)
    block = {"type": "iptc", "content_type": "", "data": iptc(map(str.encode, TYPED))}
    assert keywords(save(scene(), "HEIF", metadata=[block])) == TYPED


def test_keywords_from_windows_are_read(tmp_path):
    kinds = ["JPEG", "TIFF"]
    found = written_by_exiftool(tmp_path, kinds, "-XPKeywords=" + ";".join(TYPED))
    assert found == dict.fromkeys(kinds, TYPED)


def test_compressed_xmp_in_a_jpeg_xl_is_read():
    packed = box(b"brob", b"xml " + imagecodecs.brotli_encode(packet(TYPED)))
    assert keywords(save(scene(), "JXL") + packed) == TYPED


def test_keywords_in_the_overflow_of_a_large_xmp_packet_are_read(tmp_path):
    many = [f"{number} {'long ' * 30}word" for number in range(500)]
    found = written_by_exiftool(
        tmp_path, ["JPEG"], "-sep", ";", "-XMP-dc:Subject=" + ";".join(many)
    )
    assert b"xmp/extension" in (tmp_path / "a.jpeg").read_bytes()
    assert found["JPEG"] == many


def test_a_path_is_one_keyword_and_its_flat_copies_are_none(tmp_path):
    found = written_by_exiftool(
        tmp_path,
        ["JPEG"],
        *("-XMP-dc:Subject=AC/DC", "-XMP-dc:Subject=Odense", "-IPTC:Keywords=Denmark"),
        *("-XMP-lr:HierarchicalSubject=Places|Denmark|odense", "-XMP-dc:Subject=harbour"),
        "-XMP-lr:HierarchicalSubject=Places|Denmark",
        *("-XMP-digiKam:TagsList=People/Ann", "-XMP-digiKam:TagsList=AC/DC"),
    )
    assert found["JPEG"] == ["Places|Denmark|odense", "People|Ann", "AC/DC", "harbour"]


def test_a_sidecar_spells_out_the_flat_keywords_of_its_file():
    sidecar = packet(hierarchy=["Birds|Wren"])
    assert keywords(with_iptc([b"Wren", b"Birds", b"hedge"]), sidecar) == ["Birds|Wren", "hedge"]


@pytest.mark.parametrize("hierarchy", [[], ["darktable|format|jpg", "darktable|changed"]])
def test_darktables_bookkeeping_is_no_keyword(hierarchy):
    sidecar = packet(["changed", "darktable", "format", "jpg", "Wren"], hierarchy)
    assert metadata.read(None, [sidecar]).keywords == ["Wren"]


def test_named_people_are_keywords(tmp_path):
    found = written_by_exiftool(
        tmp_path,
        ["JPEG"],
        *("-XMP-iptcExt:PersonInImage=Ann", "-XMP-MP:RegionPersonDisplayName=Bo"),
        "-XMP-mwg-rs:RegionInfo={RegionList=[{Name=Cy,Type=Face},{Name=Di,Type=Face}]}",
        "-XMP-lr:HierarchicalSubject=People|Di",
    )
    assert sorted(found["JPEG"]) == ["Ann", "Bo", "Cy", "People|Di"]


@pytest.mark.parametrize(
    ("keyword", "encoding"),
    [("dänemark", "utf-8"), ("café", "latin-1"), ("cœur", "cp1252"), ("a" * 62 + "é", "latin-1")],
)
def test_iptc_that_names_no_character_set_is_read(keyword, encoding):
    assert keywords(with_iptc([keyword.encode(encoding)])) == [keyword]


def test_cut_and_garbled_iptc_copies_of_xmp_keywords_are_left_out():
    typed = ["x" + "ü" * 40, "dänemark", "東京"]
    copies = [typed[0].encode()[:64], typed[1].encode("mac-roman"), b"??", b"why?", b"only here"]
    copies.append("大阪".encode())
    assert keywords(with_iptc(copies, from_xmp=typed)) == [*typed, "why?", "only here", "大阪"]


def test_broken_xmp_does_not_hide_iptc():
    data = with_iptc([b"kept"], from_xmp=["lost"]).replace(b"<rdf:Bag>", b"<rdf:Bag<")
    assert "kept" in keywords(data)


def test_an_over_long_keyword_is_reported():
    found = metadata.read(io.BytesIO(with_iptc([b" ", b"x" * 201, b"padded\0", b"PADDED"])))
    assert (found.keywords, found.complete) == (["padded"], True)
    assert found.problems == [f"the keyword '{'x' * 40}...' is over 200 characters long"]


def test_too_many_keywords_are_reported():
    found = metadata.read(None, [packet([str(number) for number in range(1_200)])])
    assert found.problems == ["only its first 1,000 keywords are used"]


@pytest.mark.parametrize("broken", [packet(["lost"])[:-40], b"hello", b"<html></html>"])
def test_a_broken_sidecar_is_reported_and_hides_nothing_else(broken):
    found = metadata.read(None, [broken, b"", packet(["kept"])])
    assert (found.keywords, found.complete) == (["kept"], False)
    assert [problem[:28] for problem in found.problems] == ["its sidecar is not valid XMP"]


def test_a_sidecar_that_is_cut_anywhere_does_not_pass_for_one_without_keywords():
    whole = b'<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>' + packet(["a"], more="<xmp:A/>")
    for length in range(1, len(whole)):
        assert not metadata.read(None, [whole[:length]]).complete, whole[:length]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sidecar_as_windows_saves_it(encoding):
    saved = ("\r\n" + packet(TYPED).decode().replace("\n", "\r\n")).encode(encoding)
    assert metadata.read(None, [saved]).keywords == TYPED
