"""From a decoder's pixels, of any depth, to few 8-bit ones, without a second full-size copy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from lookalike.imaging.memory import Allowance

_TILE_PIXELS = 4_000_000
_STRIP_LENGTH = 8_192
_DEEP_MODES = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")

_Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Need:
    """The fewest pixels to keep on the short and the long side, where the image has them."""

    short: int
    long: int
    memory: Allowance | None = None

    def reserve(self, size: tuple[int, int], bytes_a_pixel: float) -> None:
        """A reader calls this before it decodes, with what its decoder takes at the most."""
        if self.memory:
            self.memory.reserve(size, bytes_a_pixel)

    def factor(self, size: tuple[int, int]) -> int:
        return max(1, min(min(size) // self.short, max(size) // self.long))

    def least(self, size: tuple[int, int]) -> tuple[int, int]:
        width, height = (self.long, self.short) if size[0] >= size[1] else (self.short, self.long)
        return min(width, size[0]), min(height, size[1])


def bytes_a_pixel(image: Image.Image) -> int:
    """In Pillow's own memory."""
    return 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4


def shrink(image: Image.Image, need: Need) -> Image.Image:
    """Average blocks of pixels. The result is L, LA, RGB, RGBA or CMYK."""
    image.load()
    factor = need.factor(image.size)
    # A very long strip is shortened more than it is narrowed, or it would stay huge.
    across, down = (max(factor, side // max(_STRIP_LENGTH, need.long)) for side in image.size)
    convert = _to_eight_bits(image)
    if image.width * image.height <= _TILE_PIXELS:
        return convert(image).reduce((across, down))
    result = None
    for box in _tiles(image.size, across, down):
        tile = convert(image.crop(box)).reduce((across, down))
        if result is None:
            result = Image.new(tile.mode, (-(-image.width // across), -(-image.height // down)))
        result.paste(tile, (box[0] // across, box[1] // down))
    assert result is not None
    return result


def _tiles(size: tuple[int, int], across: int = 1, down: int = 1) -> Iterator[_Box]:
    width = min(size[0], max(1, _TILE_PIXELS // down // across) * across)
    height = max(1, _TILE_PIXELS // width // down) * down
    for top in range(0, size[1], height):
        for left in range(0, size[0], width):
            yield left, top, min(left + width, size[0]), min(top + height, size[1])


def _to_eight_bits(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    if image.mode in _DEEP_MODES:
        black, white = _levels(image)
        return lambda tile: _scale(tile, black, white)
    if image.mode in ("1", "L", "LA", "La"):
        mode = "LA" if image.has_transparency_data else "L"
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = "CMYK" if image.mode == "CMYK" else "RGB"
    return lambda tile: tile if tile.mode == mode else tile.convert(mode)


def _levels(image: Image.Image) -> tuple[float, float]:
    """The sample values of black and of white in a grey image of more than 8 bits."""
    low, high, from_eight_bits = np.inf, -np.inf, True
    for box in _tiles(image.size):
        values = np.asarray(image.crop(box))
        if image.mode == "F":
            values = values[np.isfinite(values)]
        else:
            from_eight_bits = from_eight_bits and not np.any(
                (values % 257 > 0) & (values % 256 > 0)
            )
        if values.size:
            low, high = min(low, float(values.min())), max(high, float(values.max()))
    if image.mode == "F" and low > -0.5 and high < 2:
        levels = 0.0, 1.0
    elif image.mode == "F" and low >= 0 and high <= 255:
        levels = 0.0, 255.0
    elif image.mode == "F" or low < 0 or high > 65535:
        levels = low, max(high, low + 1)
    elif high >= 4096 or from_eight_bits:
        levels = 0.0, 65535.0
    else:  # a sensor's 8 to 12 bits in 16, which would all be black
        levels = 0.0, 2.0 ** max(8, int(high).bit_length()) - 1
    return levels[::-1] if image.info.get("white_is_zero") else levels


def _scale(tile: Image.Image, black: float, white: float) -> Image.Image:
    values = np.asarray(tile)
    with np.errstate(all="ignore"):
        scaled = np.nan_to_num((values.astype(np.float32) - black) * (255 / (white - black)))
    grey = Image.fromarray(np.rint(scaled.clip(0, 255)).astype(np.uint8))
    if "transparency" in tile.info:
        grey.putalpha(Image.fromarray((values != tile.info["transparency"]) * np.uint8(255)))
    return grey
