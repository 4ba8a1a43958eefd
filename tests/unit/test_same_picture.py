from itertools import combinations

import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from lookalike.copies import is_same_picture
from tests.unit.copy_pictures import page, part, photo

PHOTOS = ["astronaut", "coffee", "chelsea", "rocket"]


def retouched(picture):
    """Something in the middle is painted out."""
    copy, (width, height) = picture.copy(), picture.size
    box = (width * 2 // 5, height * 2 // 5, width * 3 // 5, height * 3 // 5)
    copy.paste(copy.crop(box).filter(ImageFilter.GaussianBlur(20)), box)
    return copy


def warmed(picture):
    red, green, blue = picture.split()
    return Image.merge("RGB", [red.point(lambda v: v * 1.2), green, blue.point(lambda v: v * 0.7)])


EDITS = {
    "turned": lambda it: it.rotate(90, expand=True),
    "mirrored and grey": lambda it: ImageOps.mirror(it).convert("L"),
    "cropped": lambda it: part(it, 0.2, 0.1, 0.8, 0.8),
    "retouched": retouched,
    "warmed": warmed,
    "developed": lambda it: ImageEnhance.Contrast(
        warmed(part(retouched(it), 0.1, 0.1, 0.95, 0.9))
    ).enhance(1.3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_photo_is_still_that_picture(edit):
    assert [name for name in PHOTOS if is_same_picture(photo(name), EDITS[edit](photo(name)))] == (
        PHOTOS
    )


def test_another_photo_or_document_is_not():
    for one, other in combinations([*map(photo, PHOTOS), page(1), page(2)], 2):
        assert not is_same_picture(one, other)
