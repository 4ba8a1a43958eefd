import io
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from lookalike.errors import TooLarge, UnreadableImage
from lookalike.imaging import decode
from tests.unit.imaging.samples import (
    FORMATS,
    STORED,
    WITH_METADATA,
    chunk,
    distance,
    dng,
    exif,
    read,
    save,
    scene,
    stored,
    tiff,
    with_segment,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_is_read_and_named_by_its_content(kind):
    source = io.BytesIO(save(scene(), kind))
    picture = decode(source)
    assert (picture.width, picture.height, picture.media_type) == (96, 64, FORMATS[kind])
    assert picture.pixels.mode == "RGB"
    assert distance(picture.pixels, scene()) < 4
    assert not source.closed


def test_a_progressive_jpeg_is_read():
    assert distance(read(save(scene(), "JPEG", progressive=True)).pixels, scene()) < 2


@pytest.mark.parametrize("kind", ["MPO", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF"])
def test_the_first_frame_or_page_is_the_picture(kind):
    data = save(scene(), kind, save_all=True, append_images=[ImageOps.invert(scene())])
    assert distance(read(data).pixels, scene()) < 4
    assert (read(data).frames, read(save(scene(), kind)).frames) == (1 if kind == "MPO" else 2, 1)


def test_the_first_frame_of_a_jpeg_xl_is_the_picture():
    frames = np.stack([scene(), ImageOps.invert(scene())])
    picture = read(imagecodecs.jpegxl_encode(frames, effort=1))
    assert (distance(picture.pixels, scene()), picture.frames) == (0, 2)


def test_the_primary_image_of_a_heic_need_not_be_its_first():
    other = ImageOps.invert(scene())
    data = save(other, "HEIF", save_all=True, append_images=[scene()], primary_index=1)
    assert distance(read(data).pixels, scene()) < 4


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", [kind for kind in WITH_METADATA if kind != "JXL"])
def test_every_orientation_gives_the_upright_picture(kind, orientation):
    picture = read(save(stored(scene(), orientation), kind, exif=exif(orientation)))
    assert (picture.width, picture.height) == (96, 64)
    assert distance(picture.pixels, scene()) < 4


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("mode", "compression"), [("RGB", "tiff_lzw"), ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw")]
)
def test_a_compressed_tiff_is_turned_once(mode, compression, orientation):
    image = stored(scene(), orientation).convert(mode)
    data = save(image, "TIFF", compression=compression, tiffinfo={274: orientation})
    assert distance(read(data).pixels, scene()) < 4


def test_a_jpeg_xl_is_not_turned_by_its_exif():
    assert distance(read(save(scene(), "JXL", exif=exif(6))).pixels, scene()) == 0


@pytest.mark.parametrize("orientation", STORED)
def test_a_jpeg_xl_is_turned_by_its_header(orientation):
    jpeg = save(stored(scene(), orientation), "JPEG", exif=exif(orientation))
    picture = read(imagecodecs.jpegxl_encode_jpeg(jpeg))
    assert (picture.width, picture.height, picture.media_type) == (96, 64, "image/jxl")
    assert distance(picture.pixels, scene()) < 4


@pytest.mark.parametrize("orientation", STORED)
def test_a_raw_file_is_read_upright_through_its_preview(orientation):
    picture = read(dng(scene(600, 400), orientation, preview_side=450))
    assert (picture.width, picture.height, picture.media_type) == (600, 400, "image/x-dcraw")
    assert distance(picture.pixels, scene(450, 300)) < 2


def test_a_raw_file_whose_sensor_data_cannot_be_decoded_is_read_through_its_preview():
    data = dng(scene(600, 400), preview_side=450)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        at = file.pages[0].pages[0].tags["Compression"].valueoffset
    jpeg_xl = struct.pack("<H", 52546)
    assert distance(read(data[:at] + jpeg_xl + data[at + 2 :]).pixels, scene(450, 300)) < 2


@pytest.mark.parametrize("preview_side", [None, 120])
def test_a_raw_file_without_a_useful_preview_is_developed(preview_side):
    picture = read(dng(scene(600, 400), 6, preview_side))
    assert distance(picture.pixels, scene(600, 400)) < 20


def test_a_tiff_from_a_camera_with_smaller_copies_below_it_is_not_taken_for_raw():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(np.asarray(scene()), subifds=1, extratags=[(271, "s", 0, "NIKON")])
        writer.write(np.asarray(scene(48, 32)), subfiletype=1)
    picture = read(file.getvalue())
    assert picture.media_type == "image/tiff"
    assert distance(picture.pixels, scene()) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "JXL"])
@pytest.mark.parametrize("damage", [b"XX\0*\0\0\0\x08", b"MM\0*\xff\xff\xff\xff"])
def test_broken_exif_does_not_fail_the_file(kind, damage):
    tags = Image.Exif()
    tags[271] = "Maker"
    data = save(scene(), kind, exif=tags.tobytes())
    assert b"MM\0*\0\0\0\x08" in data
    assert distance(read(data.replace(b"MM\0*\0\0\0\x08", damage)).pixels, scene()) < 4


def test_a_tiff_whose_exif_points_nowhere_is_read():
    data = tiff(np.asarray(scene()), extratags=[(34666, "I", 1, 2**31)], byteorder="<")
    assert distance(read(data.replace(b"\x6a\x87\x04", b"\x69\x87\x04")).pixels, scene()) == 0


@pytest.mark.parametrize(
    ("marker", "contents"),
    [
        (0xE0, b"JFIF\0"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xE2, b"ICC_PROFILE\0\x01\x01not a profile"),
        (0xE2, b"MPF\0junk"),
        (0xED, b"Photoshop 3.0\08BIM\x04\x04"),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0<x:xmpmeta"),
    ],
)
def test_a_broken_jpeg_segment_does_not_fail_the_file(marker, contents):
    assert distance(read(with_segment(save(scene(), "JPEG"), marker, contents)).pixels, scene()) < 2


@pytest.mark.parametrize(
    "extra",
    [
        chunk(b"iCCP", b"name\0\0not packed"),
        chunk(b"tEXt", b"Title\0wrong checksum")[:-1] + b"?",
        chunk(b"iTXt", b"XML:com.adobe.xmp\0"),
        chunk(b"pHYs", b"short"),
    ],
)
def test_a_broken_png_chunk_does_not_fail_the_file(extra):
    data = save(scene(), "PNG")
    assert distance(read(data[:33] + extra + data[33:]).pixels, scene()) == 0


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_with_a_video_behind_it_is_read(progressive):
    data = save(scene(), "JPEG", progressive=progressive) + b"\0\0\0\x18ftypmp42" + bytes(999)
    assert distance(read(data).pixels, scene()) < 2


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (128, 192, 3), np.uint8))
LAYOUTS = {
    **{kind: lambda kind=kind: save(NOISE, kind) for kind in FORMATS},
    "DNG": lambda: dng(NOISE),
    "progressive JPEG": lambda: save(NOISE, "JPEG", progressive=True),
    "JPEG with restarts": lambda: save(NOISE, "JPEG", restart_marker_rows=1),
    "lossless WebP": lambda: save(NOISE, "WEBP", lossless=True),
    "lossy JPEG XL": lambda: imagecodecs.jpegxl_encode(np.asarray(NOISE), distance=1, effort=3),
    "HEIC in tiles": lambda: save(NOISE, "HEIF", tile_size=64),
    "AVIF in tiles": lambda: save(NOISE, "AVIF", tile_rows=1, tile_cols=1),
    "TIFF in tiles": lambda: tiff(np.asarray(NOISE), tile=(32, 32), compression="zlib"),
    "TIFF in JPEG strips": lambda: tiff(np.asarray(NOISE), rowsperstrip=16, compression="jpeg"),
    "TIFF in deep planes": lambda: tiff(
        np.moveaxis(np.asarray(NOISE, np.uint16) * 257, 2, 0),
        photometric="rgb",
        planarconfig="separate",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_cut_at_any_point_is_refused_unless_its_picture_is_whole(layout):
    data = LAYOUTS[layout]()
    whole, refused = read(data).pixels, 0
    for length in [*range(64, len(data), len(data) // 25), *range(len(data) - 40, len(data), 8)]:
        try:
            assert distance(read(data[:length]).pixels, whole) < 0.1, length
        except UnreadableImage as error:
            assert "truncated" in str(error)
            refused += 1
    assert refused >= 20


def test_a_raw_file_whose_preview_is_cut_short_is_developed():
    cut = dng(NOISE, preview_side=192)[:-5_000]
    assert distance(read(cut).pixels, read(dng(NOISE)).pixels) == 0


def test_a_jpeg_xl_is_read_by_a_process_that_never_wrote_one():
    script = "import sys, lookalike.imaging as it; print(it.decode(sys.stdin.buffer).width)"
    data = save(scene(), "JXL")
    assert subprocess.check_output([sys.executable, "-c", script], input=data) == b"96\n"


def test_a_jpeg_whose_download_left_zeros_is_refused():
    data = save(NOISE, "JPEG")
    with pytest.raises(UnreadableImage, match="ends in zeros"):
        read(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert distance(read(data + bytes(4096)).pixels, read(data).pixels) == 0


@pytest.mark.parametrize(("kind", "ending"), [("JPEG", 2), ("PNG", 12), ("GIF", 1)])
def test_a_file_that_lacks_only_its_end_marker_is_read(kind, ending):
    assert distance(read(save(scene(), kind)[:-ending]).pixels, scene()) < 4


def test_an_empty_file_is_refused_as_empty():
    with pytest.raises(UnreadableImage, match="empty"):
        read(b"")


@pytest.mark.parametrize(
    "data",
    [
        b"BMW service history, 2019 to 2024",
        b"<svg xmlns='http://www.w3.org/2000/svg'/>",
        b"\0\0\0\x18ftypmp42\0\0\0\0isommp42",
        *(save(scene(), kind) for kind in ("EPS", "PPM", "ICO", "TGA", "JPEG2000")),
    ],
    ids=lambda data: str(data[:6]),
)
def test_anything_else_is_refused_even_if_pillow_could_read_it(data):
    with pytest.raises(UnreadableImage, match="not an image in a supported format"):
        read(data)


@pytest.mark.parametrize("kind", [*FORMATS, "DNG"])
def test_damaged_bytes_give_a_picture_or_one_of_two_errors(kind):
    original = dng(scene(), 6, 96) if kind == "DNG" else save(scene(), kind, exif=exif(6))
    chance = random.Random(kind)
    for _ in range(40):
        data = bytearray(original)
        for _ in range(3):
            data[chance.randrange(min(len(data), 600))] = chance.randrange(256)
        try:
            assert read(bytes(data)).pixels.mode == "RGB"
        except (UnreadableImage, TooLarge) as error:
            assert str(error)


def test_a_stream_that_cannot_seek_is_read():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

        def seek(self, *arguments):
            raise io.UnsupportedOperation

    assert distance(decode(Pipe(save(scene(), "PNG"))).pixels, scene()) == 0


def test_threads_decode_the_same_pixels():
    files = [save(scene(), kind) for kind in FORMATS] * 4
    with ThreadPoolExecutor(4) as pool:
        together = [picture.pixels.tobytes() for picture in pool.map(read, files)]
    assert together == [read(data).pixels.tobytes() for data in files]
