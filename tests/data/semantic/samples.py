"""The pictures and texts whose reference vectors are in reference.npz."""

from PIL import Image
from skimage import data

PHOTOS = {
    "astronaut": "an astronaut in an orange suit",
    "chelsea": "a cat",
    "coffee": "a cup of coffee",
    "rocket": "a rocket on its launch pad",
    "camera": "a man with a camera on a tripod",
    "coins": "old coins",
}
TEXTS = [
    *PHOTOS.values(),
    "Eine KATZE, süß",
    "чашка кофе",
    "発射台のロケット",
    "قطة",
    "बिल्ली 🐈",
    "ΟΔΟΣ İstanbul cafe\u0301",
    "  two  spaces,\ta tab\nand <b>markup</b> ",
    "",
    "a very long description of a cat " * 40,
]


def photos():
    return [Image.fromarray(getattr(data, name)()).convert("RGB") for name in PHOTOS]
