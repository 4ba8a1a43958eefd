"""Pictures that tests draw for themselves."""

import io

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (200, 40, 40), "green": (40, 160, 60), "blue": (40, 70, 200)}


def scene(seed, colour="red", size=(192, 144)):
    """Random shapes in shades of one colour. Each seed gives another picture."""
    chance = np.random.default_rng(seed)
    picture = Image.new("RGB", size, COLOURS[colour])
    draw = ImageDraw.Draw(picture)
    for _ in range(40):
        corner, extent = chance.random(2) * size, (0.03 + chance.random(2) * 0.2) * size
        shade = np.clip(np.array(COLOURS[colour]) * chance.uniform(0.3, 1.6), 0, 255)
        shape = draw.ellipse if chance.random() < 0.5 else draw.rectangle
        shape([*(corner - extent / 2), *(corner + extent / 2)], fill=tuple(shade.astype(int)))
    return picture


def encoded(picture, form="JPEG", **options):
    picture.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def jpeg(seed, colour="red", size=(192, 144)):
    return encoded(scene(seed, colour, size), quality=90)
