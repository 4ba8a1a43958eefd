"""Image files made on the spot."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from lookalike.imaging import decode

pillow_heif.register_heif_opener()

FORMATS = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "GIF": "image/gif",
    "TIFF": "image/tiff",
    "BMP": "image/bmp",
    "HEIF": "image/heic",
    "AVIF": "image/avif",
    "JXL": "image/jxl",
}
WITH_METADATA = [name for name in FORMATS if name not in ("GIF", "BMP")]
_OPTIONS = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95},
    "HEIF": {"quality": 90, "enc_params": {"preset": "ultrafast"}},
    "AVIF": {"quality": 90, "speed": 10},
}
# How the pixels are stored, for each EXIF orientation, as the standard draws it.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def scene(width=96, height=64):
    """Smooth and colourful, and unlike itself under every turn and flip."""
    corners = np.uint8([[(220, 50, 40), (50, 190, 70)], [(40, 60, 210), (230, 220, 200)]])
    return Image.fromarray(corners).resize((width, height), Image.Resampling.BILINEAR)


def stored(image, orientation):
    return Image.fromarray(STORED[orientation](np.asarray(image)))


def box(kind, contents):
    return struct.pack(">I4s", len(contents) + 8, kind) + contents


def save(image, kind, **options):
    if kind == "JXL":
        data = imagecodecs.jpegxl_encode(np.asarray(image), effort=1, usecontainer=True)
        tags = options.get("exif")
        return data + (box(b"Exif", bytes(4) + tags[6:]) if tags else b"")
    file = io.BytesIO()
    image.save(file, kind, **_OPTIONS.get(kind, {}) | options)
    return file.getvalue()


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def read(data, side=224):
    return decode(io.BytesIO(data), side)


def distance(image, twin):
    assert image.size == twin.size
    return np.abs(np.asarray(image, float) - np.asarray(twin.convert("RGB"), float)).mean()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def with_segment(jpeg, marker, contents):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(contents) + 2) + contents + jpeg[2:]


def chunk(kind, contents):
    checksum = zlib.crc32(kind + contents)
    return struct.pack(">I", len(contents)) + kind + contents + struct.pack(">I", checksum)


def png(width, height, depth, colour_type, rows, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(b"\0" + row) for row in rows) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", packed) + chunk(b"IEND", b"")


def dng(upright, orientation=1, preview_side=None, xmp=b""):
    """Laid out as cameras do: a tiny first page, with the sensor data and a JPEG below it."""
    image = stored(upright, orientation)
    light = (np.asarray(image) / 255) ** 2.2 * 65535
    sensor = light[..., 1].astype(np.uint16)
    sensor[::2, ::2], sensor[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    srgb_from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, [part for value in srgb_from_xyz for part in (value, 10_000)]),
        (50728, "2I", 3, (1, 1) * 3),
        *([(700, "B", len(xmp), xmp)] if xmp else []),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        tiny = np.zeros((16, 24, 3), np.uint8)
        below = 2 if preview_side else 1
        writer.write(tiny, subfiletype=1, subifds=below, extratags=tags, metadata=None)
        writer.write(sensor, photometric="cfa", extratags=pattern, metadata=None)
        if preview_side:
            image.thumbnail((preview_side, preview_side))
            writer.write(
                iter([save(image, "JPEG")]),
                shape=(image.height, image.width, 3),
                dtype=np.uint8,
                compression="jpeg",
                photometric="ycbcr",
                rowsperstrip=image.height,
                subfiletype=1,
                metadata=None,
            )
    return file.getvalue()


def icc_profile(space, connection, tags):
    """The smallest ICC 2 profile that holds these tags."""
    tags = {b"wtpt": xyz_tag((0.9642, 1, 0.8249)), **tags}
    start = 132 + 12 * len(tags)
    table = body = b""
    for name, contents in tags.items():
        table += name + struct.pack(">II", start + len(body), len(contents))
        body += contents + bytes(-len(contents) % 4)
    header = struct.pack(
        ">I4xI4s4s4s12x4s", start + len(body), 0x02100000, b"scnr", space, connection, b"acsp"
    )
    header = header.ljust(68, b"\0") + tags[b"wtpt"][8:]
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def xyz_tag(values):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))


def gamma_tag(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH", 1, round(gamma * 256))
