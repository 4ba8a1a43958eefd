import itertools
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from lookalike.imaging import thumbnail
from tests.unit.imaging.samples import (
    WITH_METADATA,
    chunk,
    distance,
    gamma_tag,
    icc_profile,
    png,
    read,
    save,
    scene,
    tiff,
    xyz_tag,
)

# Published matrices from linear sRGB, and Adobe RGB's primaries under the D50 light of ICC.
TO_ADOBE = [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]
TO_P3 = [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
ADOBE_PROFILE = icc_profile(
    b"RGB ",
    b"XYZ ",
    {
        b"rXYZ": xyz_tag((0.60974, 0.31111, 0.01947)),
        b"gXYZ": xyz_tag((0.20528, 0.62567, 0.06087)),
        b"bXYZ": xyz_tag((0.14919, 0.06322, 0.74457)),
        **dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], gamma_tag(2.2)),
    },
)
GREY = np.asarray(scene().convert("L"))


def light_of(image):
    return ((np.asarray(image) / 255 + 0.055) / 1.055) ** 2.4


def coded(signal):
    return Image.fromarray(np.rint(signal * 255).astype(np.uint8))


def in_adobe_rgb():
    image = coded((light_of(scene()) @ np.transpose(TO_ADOBE)) ** (1 / 2.2))
    assert distance(image, scene()) > 4
    return image


@pytest.mark.parametrize("kind", WITH_METADATA)
def test_a_wide_gamut_profile_gives_the_srgb_twin(kind):
    data = save(in_adobe_rgb(), "JPEG" if kind == "JXL" else kind, icc_profile=ADOBE_PROFILE)
    if kind == "JXL":
        data = imagecodecs.jpegxl_encode_jpeg(data)
    assert distance(read(data).pixels, scene()) < 2.5


def test_a_camera_that_names_adobe_rgb_only_in_exif_gives_the_srgb_twin():
    tags = Image.Exif()
    tags[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    assert distance(read(save(in_adobe_rgb(), "JPEG", exif=tags)).pixels, scene()) < 1.5


@pytest.mark.parametrize("kind", ["PNG", "HEIF", "AVIF"])
def test_display_p3_named_by_code_points_gives_the_srgb_twin(kind):
    image = coded(1.055 * (light_of(scene()) @ np.transpose(TO_P3)) ** (1 / 2.4) - 0.055)
    assert distance(image, scene()) > 4
    data = save(image, kind)
    if kind == "PNG":
        data = data[:33] + chunk(b"cICP", bytes([12, 13, 0, 1])) + data[33:]
    else:
        at = data.index(b"colrnclx") + 8
        data = data[:at] + struct.pack(">HH", 12, 13) + data[at + 4 :]
    assert distance(read(data).pixels, scene()) < 2.5


@pytest.mark.parametrize("curve", [16, 18])
def test_high_dynamic_range_is_not_washed_out(curve):
    light = light_of(scene()) @ np.transpose(TO_BT2020)
    if curve == 16:
        power = (light * 203 / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        light = light ** (1 / 1.2) * 0.265
        upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-6)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    data = save(coded(signal), "PNG")
    data = data[:33] + chunk(b"cICP", bytes([9, curve, 0, 1])) + data[33:]
    assert distance(read(data).pixels, scene()) < 2


def test_an_srgb_profile_changes_no_pixel():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert distance(read(save(scene(), "PNG", icc_profile=profile)).pixels, scene()) == 0


def test_a_grey_profile_gives_the_srgb_twin():
    profile = icc_profile(b"GRAY", b"XYZ ", {b"kTRC": gamma_tag(1.5)})
    data = save(coded(light_of(GREY) ** (1 / 1.5)), "PNG", icc_profile=profile)
    assert distance(read(data).pixels, Image.fromarray(GREY)) < 1


def test_a_profile_for_another_mode_is_ignored():
    data = save(Image.fromarray(GREY), "JPEG", icc_profile=ADOBE_PROFILE)
    assert distance(read(data).pixels, Image.fromarray(GREY)) < 1


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_without_a_profile_gives_the_srgb_twin(kind):
    assert distance(read(save(scene().convert("CMYK"), kind)).pixels, scene()) < 2


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_is_read_through_its_profile(kind):
    # A press whose inks all print grey: L* is 100 on bare paper and 50 under full cyan.
    grid = bytes(
        value
        for cyan, _, _, black in itertools.product([0, 1], repeat=4)
        for value in (0 if black else 128 if cyan else 255, 128, 128)
    )
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() * 65536))
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + identity + ramp * 4 + grid + ramp * 3
    profile = icc_profile(b"CMYK", b"Lab ", {b"A2B0": table})
    data = save(Image.new("CMYK", (16, 16), (255, 0, 0, 0)), kind, icc_profile=profile)
    assert distance(read(data).pixels, Image.new("RGB", (16, 16), (119, 119, 119))) < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "GIF"])
@pytest.mark.parametrize("mode", ["P", "L", "1"])
def test_palette_grey_and_one_bit_images_match_their_twins(kind, mode):
    image = scene().convert(mode)
    assert distance(read(save(image, kind)).pixels, image) == 0


def test_a_lab_tiff_matches_its_twin():
    assert distance(read(save(scene().convert("LAB"), "TIFF")).pixels, scene()) < 2


@pytest.mark.parametrize("byteorder", ["<", ">"])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("layout", ["grey", "inverted", "rgb", "planes", "grey and alpha"])
def test_a_16_bit_tiff_matches_its_8_bit_twin(layout, compression, byteorder):
    twin = scene() if layout in ("rgb", "planes") else Image.fromarray(GREY)
    deep = np.asarray(twin).astype(np.uint16) * 256 + 77
    array, options = {
        "grey": lambda: (deep, {}),
        "inverted": lambda: (65535 - deep, {"photometric": "miniswhite"}),
        "rgb": lambda: (deep, {}),
        "planes": lambda: (deep.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": 2}),
        "grey and alpha": lambda: (np.dstack([deep, deep * 0 + 65535]), {"extrasamples": [2]}),
    }[layout]()
    data = tiff(array, byteorder=byteorder, compression=compression, **options)
    assert distance(read(data).pixels, twin) < 1


@pytest.mark.parametrize(("mode", "colour_type"), [("L", 0), ("RGB", 2), ("LA", 4), ("RGBA", 6)])
def test_a_16_bit_png_matches_its_8_bit_twin(mode, colour_type):
    twin = scene().convert(mode)
    rows = [row.tobytes() for row in (np.asarray(twin).astype(int) * 257).astype(">u2")]
    assert distance(read(png(96, 64, 16, colour_type, rows)).pixels, twin) == 0


@pytest.mark.parametrize("options", [{"lossless": True}, {"lossless": False, "distance": 0.5}])
def test_a_16_bit_jpeg_xl_in_linear_light_matches_its_8_bit_twin(options):
    light = (light_of(scene()) * 65535).astype(np.uint16)
    data = imagecodecs.jpegxl_encode(light, transfer="linear", **options)
    assert distance(read(data).pixels, scene()) < 2


def test_a_jpeg_xl_with_premultiplied_alpha_matches_its_twin():
    faint = scene().convert("RGBA")
    faint.putalpha(100)
    data = imagecodecs.jpegxl_encode(np.asarray(faint.convert("RGBa")), extrasample="assocalpha")
    for other in (data, save(faint, "JXL")):
        assert distance(read(other).pixels, read(save(faint, "PNG")).pixels) < 1


@pytest.mark.parametrize(("bits", "kind"), [(4, np.uint8), (12, np.uint16), (32, np.float32)])
def test_a_jpeg_xl_of_any_depth_and_with_further_channels_matches_its_twin(bits, kind):
    shares = np.asarray(scene()) // 17 / 15
    samples = shares if bits == 32 else np.rint(shares * (2**bits - 1))
    samples = np.dstack([samples, samples[..., :2]]).astype(kind)
    options = {"photometric": "rgb", "hasalpha": False, "transfer": "srgb", "lossless": True}
    data = imagecodecs.jpegxl_encode(samples, bitspersample=bits, **options)
    assert distance(read(data).pixels, Image.fromarray(np.rint(shares * 255).astype(np.uint8))) == 0


@pytest.mark.parametrize("depth", [np.float16, np.float32])
def test_a_floating_point_colour_tiff_matches_its_twin(depth):
    data = tiff((np.asarray(scene()) / 255).astype(depth), photometric="rgb")
    assert distance(read(data).pixels, scene()) < 0.1


def test_a_dark_16_bit_image_stays_as_dark_as_its_twin():
    dark = GREY // 20
    assert distance(read(tiff(dark.astype(np.uint16) * 257)).pixels, Image.fromarray(dark)) == 0


def test_12_bits_of_a_sensor_in_a_16_bit_file_are_not_black():
    assert distance(read(tiff(GREY.astype(np.uint16) * 16)).pixels, Image.fromarray(GREY)) < 1


@pytest.mark.parametrize("white", [1, 255])
def test_a_floating_point_tiff_matches_its_twin_despite_missing_values(white):
    array = (GREY * (white / 255)).astype(np.float32)
    array[0, 0] = np.nan
    assert distance(read(tiff(array)).pixels, Image.fromarray(GREY)) < 0.1


def drawing(shape, ink):
    image = Image.new("RGBA", (96, 64), (ink, ink, ink, 0))
    getattr(ImageDraw.Draw(image), shape)((10, 10, 85, 53), outline=(ink, ink, ink, 255), width=4)
    return image


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF", "JXL"])
@pytest.mark.parametrize("ink", [0, 255])
def test_drawings_on_transparency_are_distinct_and_visible(kind, ink):
    box, ring = (read(save(drawing(shape, ink), kind)) for shape in ("rectangle", "ellipse"))
    assert distance(box.pixels, ring.pixels) > 20
    shown = read(thumbnail(box)).pixels.convert("L")
    assert abs(shown.getpixel((48, 11)) - shown.getpixel((48, 32))) > 200


def test_black_and_white_in_one_drawing_are_both_visible():
    image = Image.alpha_composite(drawing("rectangle", 0), drawing("ellipse", 255))
    shown = read(save(image, "PNG")).pixels.convert("L")
    assert [shown.getpixel(at) for at in [(11, 11), (48, 32), (48, 11)]] == [0, 128, 255]


def test_a_cut_out_matches_its_twin_on_white():
    image, twin = Image.new("RGBA", (120, 90)), Image.new("RGB", (120, 90), "white")
    for each in (image, twin):
        each.paste(scene(), (10, 10))
    assert distance(read(save(image, "PNG")).pixels, twin) == 0


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (4, 0, b"\x50", b"\0\x05"),
        (8, 0, b"\x55\0", b"\0\x55"),
        (16, 0, b"\x55\x56\0\0", b"\x55\x56"),
        (16, 2, b"\x55\x56" * 3 + bytes(6), b"\x55\x56" * 3),
    ],
)
def test_a_transparent_colour_is_transparent_at_every_depth(depth, colour_type, row, key):
    pixels = read(png(2, 1, depth, colour_type, [row], chunk(b"tRNS", key))).pixels
    assert np.asarray(pixels).tolist() == [[[255] * 3, [0] * 3]]
