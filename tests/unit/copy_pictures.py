"""Pictures for the tests of copies and duplicates: scikit-image's photos, and drawn ones."""

import io
from functools import cache, partial
from importlib.resources import files
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lookalike import imaging
from lookalike.copies import Fingerprint
from lookalike.copies.judging import Candidate
from lookalike.copies.original import Original
from tests.benchmarks.alterations import WORDS, recompressed


@cache
def photo(name, long_side=384):
    [path] = [f for f in files("skimage.data").iterdir() if f.name.partition(".")[0] == name]
    with Image.open(path) as picture:
        picture = picture.convert("RGB")
    picture.thumbnail((long_side, long_side), Image.Resampling.LANCZOS)
    return picture


def stored(picture):
    """The fingerprint that a service makes: from a thumbnail, not from the original."""
    scale = min(384 / max(picture.size), 1)
    size = [max(round(side * scale), 1) for side in picture.size]
    thumbnail = picture.resize(size, Image.Resampling.LANCZOS)
    return Fingerprint.of(recompressed(thumbnail, 80))


def candidate(file, opener=None):
    thumbnail = Image.open(io.BytesIO(imaging.thumbnail(imaging.decode(io.BytesIO(file)))))
    read = cache(partial(Original.read, opener or (lambda: io.BytesIO(file))))
    return Candidate(Fingerprint.of(thumbnail), read)


def part(picture, left, top, right, bottom):
    width, height = picture.size
    return picture.crop((left * width, top * height, right * width, bottom * height))


def blotches(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (8, 12, 3), np.uint8)
    return Image.fromarray(noise).resize((60, 40), Image.Resampling.BICUBIC)


def sky(seed):
    """A gradient between two blues, with the faintest haze."""
    random = np.random.default_rng(seed)
    zenith, horizon = random.normal([[70, 120, 200], [170, 200, 235]], 8)
    haze = Image.fromarray(random.normal(0, 2, (3, 4)).astype(np.float32)).resize((360, 240))
    pixels = np.linspace(zenith, horizon, 240)[:, None] + np.asarray(haze)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def page(seed, own_lines=range(30), size=(620, 877)):
    """A letter under a fixed letterhead. Lines other than `own_lines` are alike on every page."""
    picture = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    draw.rectangle((50, 40, 570, 100), fill="navy")
    for line in range(30):
        random = Random(f"{line} {seed if line in own_lines else ''}")
        draw.text((50, 130 + 22 * line), " ".join(random.choices(WORDS, k=9)), "black", font)
    return picture


def screenshot(seed):
    """One program's window, with a different list in it."""
    picture = Image.new("RGB", (960, 600), "white")
    draw, font, random = ImageDraw.Draw(picture), ImageFont.load_default(16), Random(seed)
    draw.rectangle((0, 0, 960, 50), fill="steelblue")
    draw.rectangle((0, 50, 200, 600), fill="gainsboro")
    for line, word in enumerate(WORDS):
        draw.text((20, 70 + 40 * line), word, "black", font)
        draw.line((220, 100 + 50 * line, 940, 100 + 50 * line), "silver")
        draw.text((230, 70 + 50 * line), " ".join(random.sample(WORDS, 3)), "black", font)
    return picture


def shot(scene, shift=(0, 0), subject_at=None):
    """One frame of a burst: the camera has moved by `shift` pixels; a subject may be in view."""
    frame = scene.copy()
    if subject_at:
        frame.paste(photo("astronaut").crop((120, 50, 220, 180)).resize((40, 52)), subject_at)
    x, y = shift
    return frame.crop((16 + x, 16 + y, frame.width - 16 + x, frame.height - 16 + y))


def collage(*pictures):
    sheet = Image.new("RGB", (sum(p.width for p in pictures), max(p.height for p in pictures)))
    left = 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width
    return sheet
