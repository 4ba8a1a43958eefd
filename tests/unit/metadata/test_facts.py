import io
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import ExifTags, Image

from lookalike import metadata
from lookalike.metadata import exiftool
from lookalike.metadata.places import place_of
from lookalike.schemas.facts import Facts
from tests.support.exiftool import edit, packet
from tests.unit.imaging.samples import WITH_METADATA, dng, save, scene

Tag = ExifTags.Base


def photo(taken=None, position=None, **tags):
    exif = Image.Exif()
    exif.update({Tag[name]: value for name, value in tags.items()})
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = taken
    if position:
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(enumerate(position, 1))
    return io.BytesIO(save(scene(), "JPEG", exif=exif))


def test_facts_are_read_from_every_format(tmp_path):
    for kind in WITH_METADATA:
        (tmp_path / f"a\n-b.{kind.lower()}").write_bytes(save(scene(), kind))
    (tmp_path / os.fsdecode(b"caf\xe9.dng")).write_bytes(dng(scene()))
    edit(
        *("-EXIF:DateTimeOriginal=2024:01:01 08:26:12", "-OffsetTimeOriginal=+09:00"),
        *("-Make=NIKON CORPORATION", "-Model=NIKON Z 6", "-EXIF:LensModel=NIKKOR Z 50mm"),
        *("-GPSLatitude=33.857", "-GPSLatitudeRef=S", "-GPSLongitude=151.215"),
        *("-GPSLongitudeRef=E", "-XMP:Title=Øer", "-XMP:Description=二つ", "-XMP:Rating=4"),
        *tmp_path.iterdir(),
    )
    expected = Facts(
        taken="2024-01-01T08:26:12",
        camera="NIKON Z 6",
        lens="NIKKOR Z 50mm",
        latitude=-33.857,
        longitude=151.215,
        city="Sydney",
        region="New South Wales",
        country="Australia",
        title="Øer",
        caption="二つ",
        rating=4,
    )
    for path in tmp_path.iterdir():
        with path.open("rb") as stream:
            assert metadata.read(path).facts == metadata.read(stream).facts == expected, path
            assert stream.tell() == 0


@pytest.mark.parametrize(
    "taken", ["0000:00:00 00:00:00", "    :  :     :  :  ", "1970:01:01 00:00:00", "2020:13:45"]
)
def test_what_a_camera_writes_when_it_knows_nothing_is_unknown(taken):
    zero = (0, 0, 0)
    unset = photo(taken, ("N", zero, "E", zero), ImageDescription="OLYMPUS DIGITAL CAMERA  ")
    assert metadata.read(unset).facts.model_dump() == {}


@pytest.mark.parametrize(
    ("maker", "model", "camera"),
    [
        ("Apple", "iPhone 4S", "Apple iPhone 4S"),
        ("Canon", "Canon EOS 5D", "Canon EOS 5D"),
        ("OLYMPUS IMAGING CORP.  ", "E-M5", "OLYMPUS E-M5"),
        ("EASTMAN KODAK COMPANY", "KODAK CX7530", "KODAK CX7530"),
    ],
)
def test_a_camera_names_its_maker_once(maker, model, camera):
    assert metadata.read(photo(Make=maker, Model=model)).facts.camera == camera


def test_a_sidecar_overrules_its_file():
    file = photo("2001:02:03 04:05:06", Rating=5, ImageDescription="Quay")
    corrected = "<exif:DateTimeOriginal>1932-06</exif:DateTimeOriginal><xmp:Rating>0</xmp:Rating>"
    found = metadata.read(file, [packet(more=corrected)]).facts
    assert found == Facts(taken="1932-06-01T00:00:00", caption="Quay")
    digitised = packet(more="<xmp:CreateDate>2020-01-01T10:00:00Z</xmp:CreateDate>")
    assert metadata.read(file, [digitised]).facts.taken == "2001-02-03T04:05:06"


@pytest.mark.parametrize(
    ("position", "city", "country"),
    [
        ((55.39, 10.38), "Odense", "Denmark"),
        ((48.858, 2.294), "Paris", "France"),  # nearer to the centres of its suburbs
        ((48.805, 2.12), "Versailles", "France"),
        ((64.3, -20.1), None, "Iceland"),
        ((30, -40), None, None),
    ],
)
def test_a_position_is_named_as_far_as_a_town_is_near(position, city, country):
    place = place_of(*position)
    assert (place.city, place.country) == (city, country)


def test_threads_get_their_own_answers():
    def year(number):
        return int(metadata.read(photo(f"{number}:02:03 04:05:06")).facts.taken[:4])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(year, range(1950, 2000))) == list(range(1950, 2000))


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_reading_outlives_exiftool(mishap, monkeypatch):
    monkeypatch.setattr(exiftool, "PATIENCE_SECONDS", 3)
    monkeypatch.setattr(exiftool, "_idle", [])
    before = set(psutil.Process().children())
    assert metadata.read(photo(Model="One")).facts.camera == "One"
    (helper,) = set(psutil.Process().children()) - before
    helper.send_signal(mishap)
    assert metadata.read(photo(Model="Two")).facts.camera == "Two"
    assert not helper.is_running()
