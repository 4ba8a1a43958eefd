import io
import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from lookalike.errors import TooLarge
from lookalike.imaging import decode, preview, thumbnail
from lookalike.limits import MAX_FILE_BYTES
from tests.unit.imaging.samples import FORMATS, distance, exif, png, read, save, scene, stored, tiff

PEAK_MEMORY = """
import sys
from lookalike.imaging import decode
picture = decode(open(sys.argv[1], "rb"))
status = [line for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(picture.width, picture.height, int(status[0].split()[1]) // 1024)
"""


def flat_jpeg(width, height):
    """Mid-grey of any size, without ever holding its pixels: every block codes as two zero bits."""
    small = save(Image.new("L", (8, 8), 128), "JPEG", optimize=True)
    frame, scan = small.index(b"\xff\xc0"), small.index(b"\xff\xda")
    header = small[: frame + 5] + struct.pack(">HH", height, width) + small[frame + 9 : scan + 10]
    return header + bytes(width * height // 256 + 1) + b"\xff\xd9"


@pytest.mark.parametrize("kind", FORMATS)
def test_a_single_pixel_is_read(kind):
    dot = Image.new("RGB", (1, 1), (200, 40, 90))
    picture = read(save(dot, kind))
    assert distance(picture.pixels, dot) < 4
    assert read(thumbnail(picture)).pixels.size == (1, 1)


@pytest.mark.parametrize("size", [(60_000, 3), (3, 60_000)])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_long_strip_is_read_and_not_kept_at_full_length(kind, size):
    picture = read(save(scene(*size), kind))
    assert (picture.width, picture.height) == size
    assert min(picture.pixels.size) == 3
    assert max(picture.pixels.size) < 16_384
    assert sorted(read(thumbnail(picture)).pixels.size) == [1, 384]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("kind", "megabytes"), [("JPEG", 150), ("TIFF", 400)])
def test_200_megapixels_are_read_in_bounded_memory(tmp_path, kind, megabytes):
    path = tmp_path / "huge"
    if kind == "JPEG":
        path.write_bytes(flat_jpeg(16_320, 12_256))
    else:
        tiles = (np.zeros((1024, 1024), bool) for _ in range(16 * 12))
        layout = {"shape": (12_256, 16_320), "dtype": bool, "tile": (1024, 1024)}
        path.write_bytes(tiff(tiles, compression="zlib", **layout))
    run = subprocess.run([sys.executable, "-c", PEAK_MEMORY, path], capture_output=True, check=True)
    width, height, peak = map(int, run.stdout.split())
    assert (width, height, run.stderr) == (16_320, 12_256, b"")
    assert peak < megabytes


def claims_too_many_pixels(kind):
    data, side = save(scene(), kind), 16_000
    match kind:
        case "JPEG":
            at = data.index(b"\xff\xc0") + 5
            patch = struct.pack(">HH", side, side)
        case "PNG":
            return png(side, side, 8, 2, [])
        case "GIF":
            at, patch = 6, struct.pack("<HH", side, side)
        case "BMP":
            at, patch = 18, struct.pack("<II", side, side)
        case "WEBP":
            at, patch = 26, struct.pack("<HH", side, side)
        case "TIFF":
            at, patch = 18, struct.pack("<IHHII", side, 257, 4, 1, side)
        case "HEIF" | "AVIF":
            at, patch = data.index(b"ispe") + 8, struct.pack(">II", side, side)
        case "JXL":  # its frames are counted first, so it has to be whole
            return imagecodecs.jpegxl_encode(np.zeros((side, side), np.uint8), effort=1)
    return data[:at] + patch + data[at + len(patch) :]


@pytest.mark.parametrize("kind", FORMATS)
def test_too_many_pixels_are_refused_from_the_header(kind):
    with pytest.raises(TooLarge, match="16,000 x 16,000 pixels"):
        read(claims_too_many_pixels(kind))


def test_a_hairline_of_absurd_length_is_refused():
    with pytest.raises(TooLarge, match="pixels a side"):
        read(png(1, 200_000_000, 8, 0, []))


def test_too_many_bytes_are_refused_unread(tmp_path):
    with (tmp_path / "big.jpg").open("w+b") as file:
        file.truncate(MAX_FILE_BYTES + 1)
        with pytest.raises(TooLarge, match="256 MiB"):
            decode(file)


@pytest.mark.parametrize("kind", ["JPEG", "BMP"])
@pytest.mark.parametrize("size", [(2400, 1800), (900, 900), (500, 2500), (2000, 150)])
@pytest.mark.parametrize("side", [224, 700])
def test_a_large_image_is_reduced_but_keeps_what_was_asked_for(kind, size, side):
    picture = read(save(scene(*size), kind), side)
    short, long = sorted(picture.pixels.size)
    assert (picture.width, picture.height) == size
    assert min(side, *size) <= short and long >= 384
    assert short <= 2 * side or long <= 2 * 384
    assert distance(picture.pixels, scene(*picture.pixels.size)) < 2


def test_a_small_image_keeps_every_pixel():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8))
    assert distance(read(save(noise, "PNG")).pixels, noise) == 0


@pytest.mark.parametrize(
    ("size", "small", "large"),
    [((96, 64), (96, 64), (96, 64)), ((3000, 1000), (384, 128), (2048, 683))],
)
def test_thumbnails_and_previews_are_upright_bounded_and_never_enlarged(size, small, large):
    data = save(stored(scene(*size), 6), "JPEG", exif=exif(6))
    for made, expected in [(thumbnail(read(data)), small), (preview(io.BytesIO(data)), large)]:
        assert distance(Image.open(io.BytesIO(made), formats=["JPEG"]), scene(*expected)) < 3


def test_thumbnails_and_previews_carry_no_metadata():
    tags = Image.Exif()
    tags[0x8825] = {1: "N", 2: (55.0, 40.0, 0.0)}
    data = save(
        scene(), "JPEG", exif=tags, comment="secret", xmp=b"<secret/>", icc_profile=b"secret"
    )
    for made in (thumbnail(read(data)), preview(io.BytesIO(data))):
        assert [name for name, _ in Image.open(io.BytesIO(made)).applist] == ["APP0"]
        assert b"secret" not in made
