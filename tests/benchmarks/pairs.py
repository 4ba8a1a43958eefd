"""Pairs of files whose relation is known. Each maker takes a photo and a seeded generator.

`DISTINCT` makes two files of which an owner wants both, `VERSIONS` an original and a deliberate
version of it, and `COPIES` the file to keep and a lesser one.
"""

import io
from random import Random

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps
from PIL.TiffImagePlugin import IFDRational

from tests.benchmarks import alterations
from tests.benchmarks.alterations import WORDS

_Tag = ExifTags.Base
_KERNELS = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]


def saved(picture, kind="JPEG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def opened(file):
    return Image.open(io.BytesIO(file)).convert("RGB")


def camera_data(taken="2021:06:05 10:05:00", **more):
    exif = Image.Exif()
    exif[_Tag.Make], exif[_Tag.Model] = "Pinhole", "Mark II"
    tags = {_Tag.DateTimeOriginal: taken} | {_Tag[name]: value for name, value in more.items()}
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    return exif


def _well_saved(picture, random):
    if random.random() < 0.2:
        return saved(picture, "PNG", compress_level=1)
    return saved(picture, quality=random.randint(85, 95))


def _resized(picture, factor, random):
    return picture.resize([round(side * factor) for side in picture.size], random.choice(_KERNELS))


def _two_numbers(random):
    digits = [str(random.randrange(10)) for _ in range(random.randint(3, 7))]
    other, at = digits.copy(), random.randrange(len(digits))
    other[at] = random.choice([it for it in "0123456789" if it != digits[at]])
    return "".join(digits), "".join(other)


def invoice(seed, number):
    random = Random(seed)
    width = random.choice([827, 1240, 1654])
    picture = Image.new("RGB", (width, round(width * 1.414)), random.choice(["white", "ivory"]))
    draw, size = ImageDraw.Draw(picture), round(width / random.uniform(60, 95))
    font, lines = ImageFont.load_default(size), random.randint(4, 30)
    draw.text((width / 12, width / 15), "INVOICE", "navy", ImageFont.load_default(3 * size))
    telling = random.randrange(lines)
    for line in range(lines):
        top, amount = width / 5 + 2 * size * line, random.randrange(10**5)
        draw.text((width / 12, top), " ".join(random.choices(WORDS, k=5)), "black", font)
        draw.text((width * 0.8, top), number if line == telling else str(amount), "black", font)
    return picture


def screenshot(seed, number):
    random = Random(seed)
    width, height = random.choice([(1280, 720), (1440, 900), (1920, 1080)])
    paper, ink = random.choice([("white", "black"), ("#1e1e1e", "#cccccc"), ("#f4f4f4", "#666666")])
    picture = Image.new("RGB", (width, height), paper)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(random.randint(11, 15))
    draw.rectangle((0, 0, width, 44), fill=random.choice(["steelblue", "darkgreen", "purple"]))
    draw.rectangle((0, 44, 190, height), fill="slategray")
    places = [(x, y) for x in range(220, width - 150, 260) for y in range(70, height - 30, 34)]
    telling = random.choice(places)
    for place in places:
        text = f"{random.choice(WORDS)} {random.randrange(10**4)}"
        draw.text(place, number if place == telling else text, ink, font)
    return picture


def chart(seed, number):
    random = Random(seed)
    picture = Image.new("RGB", (1200, 800), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(random.randint(11, 16))
    draw.line([(80, 40), (80, 720), (1160, 720)], "black", 2)
    colour, telling = random.choice(["teal", "tomato", "royalblue"]), random.randrange(8)
    for bar in range(8):
        left, top, label = 110 + 130 * bar, random.randint(90, 650), random.randrange(10**4)
        draw.rectangle((left, top, left + 90, 719), fill=colour)
        draw.text((left, top - 24), number if bar == telling else str(label), "dimgray", font)
        draw.text((left, 730), WORDS[bar], "black", font)
    return picture


def _one_digit_apart(draw):
    def make(photo, random):
        seed, files = random.random(), []
        for number in _two_numbers(random):
            picture = draw(seed, number)
            if files and random.random() < 0.3:  # the second went through a messenger
                files.append(saved(_resized(picture, 0.8, random), quality=70))
            else:
                files.append(_well_saved(picture, random))
        return files

    return make


def stamped(photo, random):
    """A webcam's clock, or a proof's number."""
    place = random.choice([(8, 8), (photo.width - 90, photo.height - 24), (photo.width // 2, 60)])
    font, files = ImageFont.load_default(random.randint(12, 16)), []
    for number in _two_numbers(random):
        picture = photo.copy()
        ImageDraw.Draw(picture).text(place, number, "white", font, stroke_width=1, stroke_fill=0)
        files.append(_well_saved(picture, random))
    return files


def _in_frames(frames, kind):
    return saved(frames[0], kind, save_all=True, append_images=frames[1:], duration=100)


def later_frame(photo, random):
    small, kind = ImageOps.contain(photo, (240, 240)), random.choice(["GIF", "WEBP", "PNG"])
    frames = [small.rotate(3 * turn) for turn in range(random.randint(2, 6))]
    other, at = frames.copy(), random.randrange(1, len(frames))
    other[at] = other[at].copy()
    ImageDraw.Draw(other[at]).ellipse((60, 60, 80, 80), "white", "black", 3)
    return _in_frames(frames, kind), _in_frames(other if random.random() < 0.8 else other[:1], kind)


def later_page(photo, random):
    cover, seed = ImageOps.contain(photo, (500, 500)), random.random()
    return [_in_frames([cover, chart(seed, it)], "TIFF") for it in _two_numbers(random)]


def _exposed(scene, random, noise, gain=1.0):
    grain = np.random.default_rng(random.randrange(2**32)).normal(0, noise, (*scene.size[::-1], 3))
    return Image.fromarray((np.asarray(scene) * gain + grain).round().clip(0, 255).astype(np.uint8))


def tripod(photo, random):
    """Only the camera's clock tells them apart, at times by a fraction of a second."""
    later = random.choice([{"taken": "2021:06:05 10:05:01"}, {"SubsecTimeOriginal": "60"}])
    clocks = camera_data(SubsecTimeOriginal="10"), camera_data(**later)
    return [saved(_exposed(photo, random, 0.5), quality=90, exif=exif) for exif in clocks]


def time_lapse(photo, random):
    """With no camera data: each frame has its own noise, and the light may drift."""
    noise, quality = random.uniform(3, 6), random.randint(88, 95)
    gains = 1, random.choice([1, 1, 0.98, 1.04])
    return [saved(_exposed(photo, random, noise, gain), quality=quality) for gain in gains]


def bracket(photo, random):
    has_data, files = random.random() < 0.5, []
    for thirds in (0, random.choice([-3, -2, -1, 1, 2, 3])):
        exif = camera_data(ExposureBiasValue=IFDRational(thirds, 3)) if has_data else b""
        picture = _exposed(photo, random, 1.5, 2 ** (thirds / 3 / 2.2))
        files.append(saved(picture, quality=90, exif=exif))
    return files


def watermarked(picture, random):
    copy, size = picture.copy(), max(10, picture.width // random.randint(14, 45))
    place = (picture.width - size, picture.height - size)
    font, ink = ImageFont.load_default(size), (255, 255, 255, random.randint(130, 255))
    ImageDraw.Draw(copy, "RGBA").text(place, "(c) north", ink, font, "rs", stroke_width=1)
    return copy


def _version(alter):
    def make(photo, random):
        original = _well_saved(photo, random)
        return original, saved(alter(opened(original), random), quality=90)

    return make


def _lesser(spoil):
    def make(photo, random):
        original = _well_saved(photo, random)
        return original, spoil(opened(original), random)

    return make


def _shrunk(picture, random):
    smaller = _resized(picture, random.uniform(0.3, 0.85), random)
    return saved(smaller, quality=random.randint(60, 95))


def _enlarged(picture, random):
    return _well_saved(_resized(picture, random.choice([1.25, 1.5, 2, 3]), random), random)


def _blurred(picture, random):
    return saved(picture.filter(ImageFilter.GaussianBlur(random.uniform(0.7, 2.5))), quality=98)


def _recompressed(picture, random):
    return saved(picture, random.choice(["JPEG", "JPEG", "WEBP"]), quality=random.randint(35, 75))


def _rewrapped(picture, random):
    damaged = opened(_recompressed(picture, random))
    return saved(damaged, "PNG") if random.random() < 0.7 else saved(damaged, quality=100)


def _sharpened(picture, random):
    return saved(picture.filter(ImageFilter.UnsharpMask(1, 60, 0)), quality=95)


def trimmed(photo, random):
    kept = alterations.cropped(photo, random, random.uniform(0.8, 0.93))
    return saved(kept, quality=90), saved(_resized(photo, random.uniform(0.2, 0.3), random))


def stripped(photo, random):
    original = saved(photo, quality=90, exif=camera_data())
    again = [saved(photo, quality=90), saved(opened(original), quality=96)]
    return original, random.choice([*again, saved(opened(original), "PNG")])


def document(photo, random):
    picture = random.choice([invoice, screenshot, chart])(random.random(), "1234")
    original = _well_saved(picture, random)
    return original, random.choice([_shrunk, _recompressed])(opened(original), random)


DISTINCT = {draw.__name__: _one_digit_apart(draw) for draw in (invoice, screenshot, chart)} | {
    make.__name__: make for make in (stamped, later_frame, later_page, tripod, time_lapse, bracket)
}
VERSIONS = {
    "crop": _version(alterations.half_crop),
    "black and white": _version(lambda picture, _: ImageEnhance.Color(picture).enhance(0)),
    "captioned": _version(alterations.captioned),
    "watermarked": _version(watermarked),
}
COPIES = {
    spoil.__name__[1:]: _lesser(spoil)
    for spoil in (_shrunk, _enlarged, _blurred, _recompressed, _rewrapped, _sharpened)
} | {
    "palette": _lesser(lambda picture, _: saved(picture, "GIF")),
    **{make.__name__: make for make in (trimmed, stripped, document)},
}


def pair(kind, photo, seed):
    return tuple((DISTINCT | VERSIONS | COPIES)[kind](photo, Random(f"{kind} {seed}")))
