"""JPEG XL, through libjxl's public C interface. Names and numbers are those of its decode.h.

The Python bindings each lose something that is needed here: the size before decoding, the colour
profile, or the first frame of an animation. The library itself comes in imagecodecs' wheel.
"""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import files
from typing import BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.files.formats import Format
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need

_BASIC_INFO, _COLOR_ENCODING, _FULL_IMAGE, _NEED_IMAGE_OUT_BUFFER = 0x40, 0x100, 0x1000, 5
_SUCCESS, _FRAME = 0, 0x400
_TYPE_UINT8 = 2
_PROFILE_OF_THE_PIXELS = 1
_SCREEN_NITS = 255


class _BasicInfo(ctypes.Structure):
    _fields_ = (
        ("have_container", ctypes.c_int),
        ("xsize", ctypes.c_uint32),
        ("ysize", ctypes.c_uint32),
        ("depth_and_tone_mapping", ctypes.c_uint32 * 6),
        ("uses_original_profile", ctypes.c_int),
        ("have_preview", ctypes.c_int),
        ("have_animation", ctypes.c_int),
        ("orientation", ctypes.c_int),
        ("num_color_channels", ctypes.c_uint32),
        ("num_extra_channels", ctypes.c_uint32),
        ("alpha_bits", ctypes.c_uint32),
        ("rest", ctypes.c_uint8 * 512),
    )


class _PixelFormat(ctypes.Structure):
    _fields_ = (
        ("num_channels", ctypes.c_uint32),
        ("data_type", ctypes.c_int),
        ("endianness", ctypes.c_int),
        ("align", ctypes.c_size_t),
    )


def open_jxl(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    with _decoder(data, _BASIC_INFO | _COLOR_ENCODING | _FULL_IMAGE) as decoder:
        samples, info, profile = _first_frame(decoder, need)
    image = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    frames = _frames(data) if info.have_animation else 1
    # The format says that the header alone gives the orientation, whatever EXIF claims.
    return Opened(Format.JXL, image, image.size, Exif(), info.orientation, profile, frames)


@cache
def _libjxl() -> ctypes.CDLL:
    imagecodecs.jpegxl_version()  # loads it, with the libraries that it needs
    (path,) = (it for it in files("imagecodecs") or () if re.match(r"libjxl[-.]", it.name))
    library = ctypes.CDLL(str(path.locate()))
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    return library


@contextmanager
def _decoder(data: bytes, events: int) -> Iterator[ctypes.c_void_p]:
    decoder = ctypes.c_void_p(_libjxl().JxlDecoderCreate(None))
    if not decoder:
        raise MemoryError
    try:
        _libjxl().JxlDecoderSubscribeEvents(decoder, events)
        _libjxl().JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        yield decoder
    finally:
        _libjxl().JxlDecoderDestroy(decoder)


def _frames(data: bytes) -> int:
    frames = 0
    with _decoder(data, _FRAME) as decoder:
        while _libjxl().JxlDecoderProcessInput(decoder) == _FRAME:
            frames += 1
    return frames


def _first_frame(
    decoder: ctypes.c_void_p, need: Need
) -> tuple[NDArray[np.uint8], _BasicInfo, bytes]:
    """Samples of shape (height, width, channels) as stored, the header, and the ICC profile."""

    def call(name: str, *arguments: object, expect: int = _SUCCESS) -> None:
        if getattr(_libjxl(), f"JxlDecoder{name}")(decoder, *arguments) != expect:
            raise OSError("the decoder could not finish")

    call("SetKeepOrientation", True)
    call("SetUnpremultiplyAlpha", True)
    call("SetDesiredIntensityTarget", ctypes.c_float(_SCREEN_NITS))

    call("ProcessInput", expect=_BASIC_INFO)
    info = _BasicInfo()
    call("GetBasicInfo", ctypes.byref(info))
    need.reserve(check_size((info.xsize, info.ysize)), 8)

    call("ProcessInput", expect=_COLOR_ENCODING)
    if not info.uses_original_profile:  # lossy files can be decoded straight to sRGB
        srgb = (ctypes.c_double * 64)()
        _libjxl().JxlColorEncodingSetToSRGB(srgb, info.num_color_channels == 1)
        call("SetPreferredColorProfile", srgb)
    length = ctypes.c_size_t()
    call("GetICCProfileSize", _PROFILE_OF_THE_PIXELS, ctypes.byref(length))
    profile = ctypes.create_string_buffer(length.value)
    call("GetColorAsICCProfile", _PROFILE_OF_THE_PIXELS, profile, length)

    call("ProcessInput", expect=_NEED_IMAGE_OUT_BUFFER)
    channels = info.num_color_channels + (info.alpha_bits > 0)
    samples = np.zeros((info.ysize, info.xsize, channels), np.uint8)
    layout = ctypes.byref(_PixelFormat(channels, _TYPE_UINT8))
    call("SetImageOutBuffer", layout, samples.ctypes, ctypes.c_size_t(samples.nbytes))
    call("ProcessInput", expect=_FULL_IMAGE)
    return samples, info, profile.raw
