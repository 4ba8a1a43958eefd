"""JPEG XL, through imagecodecs."""

from typing import Any, BinaryIO

import numpy as np
from imagecodecs import JPEGXL, jpegxl_decode, jpegxl_info
from PIL import Image

from lookalike.files.formats import Format
from lookalike.imaging.colour import coded_space
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need

_HIGH_RANGE = (JPEGXL.TRANSFER_FUNCTION.PQ, JPEGXL.TRANSFER_FUNCTION.HLG)
_LOSS = 4  # of lossy compression, in 8 bits
_BAND = 256  # rows that are brought to 8 bits at once


def open_jxl(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    options: dict[str, Any] = {"keeporientation": True, "planar": False}
    info = jpegxl_info(data, **options)
    is_high_range = info["transfer"] in _HIGH_RANGE
    if info["xyb"] and not is_high_range:  # a lossy file; linear light would band in 8 bits
        options["transfer"] = JPEGXL.TRANSFER_FUNCTION.SRGB
        info = jpegxl_info(data, **options)
    height, width, *channels = info["shape"][info["frames"] > 1 :]
    decoded = max(channels, default=1) * info["dtype"].itemsize
    need.reserve(size := check_size((width, height)), 8 + decoded)

    samples = jpegxl_decode(data, 0, **options).reshape(height, width, -1)
    colour = coded_space(info["primaries"], info["transfer"]) if is_high_range else None
    # The format says that the header alone gives the orientation, whatever EXIF claims.
    return Opened(
        Format.JXL,
        _eight_bits(samples, info),
        size,
        Exif(),
        info["orientation"],
        colour or info["iccprofile"],
        info["frames"],
    )


def _eight_bits(samples: np.ndarray, info: dict[str, Any]) -> Image.Image:
    """The colours and the first alpha channel. Others, such as depth, are no part of the look."""
    extras = list(info["extrachannels"])
    kept = list(range(samples.shape[2] - len(extras)))
    if JPEGXL.CHANNEL.ALPHA in extras:
        kept.append(len(kept) + extras.index(JPEGXL.CHANNEL.ALPHA))
    white = 1 if samples.dtype.kind == "f" else 2 ** info["bitspersample"] - 1
    codes = np.empty((*samples.shape[:2], len(kept)), np.uint8)
    for top in range(0, len(samples), _BAND):
        band = samples[top : top + _BAND, :, kept]
        if white != 255:
            band = np.rint(np.nan_to_num(band.astype(np.float32)).clip(0, white) * (255 / white))
        codes[top : top + _BAND] = band
    image = Image.fromarray(codes[..., 0] if len(kept) == 1 else codes)
    if image.has_transparency_data and _is_premultiplied(codes):
        return Image.frombytes(image.mode[:-1] + "a", image.size, codes).convert(image.mode)
    return image


def _is_premultiplied(codes: np.ndarray) -> bool:
    """The library does not tell. Otherwise a faint edge outshines its alpha, unless it is black."""
    colour, alpha = codes[..., :-1].max(axis=2), codes[..., -1]
    return bool(np.all(np.maximum(colour, _LOSS) - _LOSS <= alpha))
