"""Makes the kinds of copy that people make. Each takes an RGB picture and a seeded generator."""

import io
import math
from random import Random

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

WORDS = ["summer", "archive", "holiday", "north", "1998", "proof", "gallery", "morning", "photo"]


def jpeg(picture, quality=90):
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def recompressed(picture, quality=90):
    return Image.open(io.BytesIO(jpeg(picture, quality))).convert("RGB")


def scaled(picture, factor):
    size = [max(1, round(side * factor)) for side in picture.size]
    return picture.resize(size, Image.Resampling.LANCZOS)


def half_size_quality_40(picture, random):
    return recompressed(scaled(picture, 0.5), 40)


def mirrored(picture, random):
    return ImageOps.mirror(picture)


def turned(picture, random):
    return picture.rotate(random.choice([90, 270]), expand=True)


def captioned(picture, random):
    """Words near the top or bottom: on a solid bar, on a tinted bar, or outlined on the picture."""
    copy = picture.copy()
    width, height = copy.size
    band = height * random.uniform(0.12, 0.2)
    top = random.choice([0, height - band])
    draw = ImageDraw.Draw(copy, "RGBA")
    opacity = random.choice([255, 140, 0])
    draw.rectangle((0, top, width, top + band), fill=(0, 0, 0, opacity))
    draw.text(
        (width / 2, top + band / 2),
        " ".join(random.sample(WORDS, 3)),
        fill=random.choice(["white", "yellow"]),
        font=ImageFont.load_default(max(6, min(band * 0.7, width / 11))),
        anchor="mm",
        stroke_width=0 if opacity else max(1, round(band / 16)),
        stroke_fill="black",
    )
    return copy


def cropped(picture, random, area):
    """Anywhere in the picture, and up to a fifth wider or taller than its shape."""
    stretch = 1.2 ** random.uniform(-0.5, 0.5)
    width = min(picture.width, round(picture.width * math.sqrt(area) * stretch))
    height = min(picture.height, round(picture.height * math.sqrt(area) / stretch))
    left = random.randint(0, picture.width - width)
    top = random.randint(0, picture.height - height)
    return picture.crop((left, top, left + width, top + height))


def half_crop(picture, random):
    return cropped(picture, random, 0.5)


def quarter_crop(picture, random):
    return cropped(picture, random, 0.25)


def straightened(picture, random):
    """Turned by a few degrees, and trimmed of the empty corners."""
    angle = random.choice([-1, 1]) * random.uniform(2, 8)
    margin_x, margin_y = picture.width // 8, picture.height // 8
    box = (margin_x, margin_y, picture.width - margin_x, picture.height - margin_y)
    return picture.rotate(angle, Image.Resampling.BICUBIC).crop(box)


def bordered(picture, random):
    border = round(min(picture.size) * random.uniform(0.04, 0.12))
    return ImageOps.expand(picture, border, random.choice(["white", "black"]))


def retoned(picture, random):
    enhancer, amount = random.choice(
        [(ImageEnhance.Brightness, 1.2), (ImageEnhance.Contrast, 0.75), (ImageEnhance.Color, 0)]
    )
    return enhancer(picture).enhance(amount)


def captioned_crop(picture, random):
    return captioned(half_crop(picture, random), random)


def enlarged(picture, random):
    """Blown up from a small version, so it has fewer details than pixels."""
    return scaled(scaled(picture, 1 / 3), 3)


KINDS = {
    make.__name__: make
    for make in (half_size_quality_40, mirrored, turned, captioned, half_crop, quarter_crop)
}
FURTHER_KINDS = {
    make.__name__: make for make in (straightened, bordered, retoned, captioned_crop, enlarged)
}


def altered_file(kind, picture, seed):
    """The JPEG file of one copy. The same seed gives the same file."""
    random = Random(f"{kind} {seed}")
    return jpeg((KINDS | FURTHER_KINDS)[kind](picture.convert("RGB"), random))
