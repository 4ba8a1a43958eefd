"""From a file's own colours, and its transparency, to opaque sRGB."""

import io
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageFilter

_Floats = NDArray[np.float32]
_Chromaticities = tuple[tuple[float, float], ...]

_D65 = (0.3127, 0.3290)
_BT709 = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
# Code points of ITU-T H.273, which HEIC, AVIF and PNG use in place of a profile.
_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_CURVES = {8: "linear", 16: "pq", 18: "hlg"}


@dataclass(frozen=True)
class ColourSpace:
    """An RGB space with a D65 white that a file names instead of embedding its profile."""

    primaries: _Chromaticities
    curve: str


ADOBE_RGB = ColourSpace(((0.640, 0.330), (0.210, 0.710), (0.150, 0.060)), "adobe")


def coded_space(primaries: int, curve: int) -> ColourSpace | None:
    """The space with these H.273 code points, or None if it passes for sRGB."""
    if primaries not in _PRIMARIES and curve not in _CURVES:
        return None
    return ColourSpace(_PRIMARIES.get(primaries, _BT709), _CURVES.get(curve, "srgb"))


def to_srgb(image: Image.Image, colour: bytes | ColourSpace | None) -> Image.Image:
    """`image` is L, LA, RGB, RGBA or CMYK; `colour` is an ICC profile or a named space."""
    alpha = None
    if image.mode in ("LA", "RGBA"):
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    if isinstance(colour, ColourSpace):
        image = _from_space(image.convert("RGB"), colour)
    elif colour and (transform := _transform(colour, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is None or alpha.getextrema()[0] == 255:
        return image
    return Image.composite(image, Image.new("RGB", image.size, _backdrop(image, alpha)), alpha)


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken, is for another mode, or changes nothing."""
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * np.uint8(51)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe).max() <= 2:
            return None
    return transform


def _from_space(image: Image.Image, space: ColourSpace) -> Image.Image:
    matrix = np.linalg.solve(_to_xyz(_BT709), _to_xyz(space.primaries)).astype(np.float32)
    light = _to_light(space.curve)[np.asarray(image)] @ matrix.T
    levels = np.linspace(0, 1, 16_384)
    encoded = np.where(levels < 0.0031308, 12.92 * levels, 1.055 * levels ** (1 / 2.4) - 0.055)
    table = np.rint(encoded * 255).astype(np.uint8)
    return Image.fromarray(table[(light.clip(0, 1) * 16_383 + 0.5).astype(np.uint16)])


def _to_xyz(primaries: _Chromaticities) -> NDArray[np.float64]:
    columns = np.array([(x, y, 1 - x - y) for x, y in (*primaries, _D65)]).T
    white = columns[:, 3] / columns[1, 3]
    weights = np.linalg.solve(columns[:, :3], white)
    scaled = columns[:, :3] * weights
    return np.asarray(scaled, np.float64)


def _to_light(curve: str) -> _Floats:
    """Linear light for each of the 256 codes, with 1 as the white of paper."""
    code = np.linspace(0, 1, 256)
    if curve == "pq":  # BT.2100, with BT.2408's reference white of 203 cd/m2
        power = code ** (32 / 2523)
        ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
        light = ratio ** (8192 / 1305) * 10_000 / 203
    elif curve == "hlg":  # BT.2100, with BT.2408's reference white at 75 % of the signal
        upper = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = (np.where(code <= 0.5, code**2 / 3, upper) / 0.265) ** 1.2
    elif curve == "srgb":
        light = np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)
    else:
        light = code ** (563 / 256 if curve == "adobe" else 1)
    if light[-1] > 1.01:  # roll the highlights off instead of clipping them
        light = np.where(light < 0.75, light, 0.75 + 0.25 * np.tanh((light - 0.75) / 0.25))
    return light.astype(np.float32)


def _backdrop(image: Image.Image, alpha: Image.Image) -> str:
    """White, unless much of what borders on the transparency is white and would vanish."""
    around = np.asarray(alpha.filter(ImageFilter.BoxBlur(2)), np.float32)
    opacity = np.asarray(alpha, np.float32)
    border = opacity * (255 - around)
    pixels = np.asarray(image)
    much = 0.2 * border.sum()
    is_white = pixels.min(axis=2) > 215
    is_fringe = opacity[is_white].sum() < 0.15 * opacity.sum()  # as around a rough cut-out
    if is_fringe or border[is_white].sum() <= much:
        return "white"
    return "gray" if border[pixels.max(axis=2) < 60].sum() > much / 4 else "black"
