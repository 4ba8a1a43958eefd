import io
import struct

import pytest
from PIL import Image, ImageOps

from lookalike.imaging import preview
from tests.unit.imaging.samples import distance, exif, read, save, scene, stored

LARGE_THUMBNAIL, STEREO_VIEW = 0x010002, 0x020002


def marked(image):
    """With a spot that shows which of a file's two pictures was decoded."""
    image = image.copy()
    x, y = image.width // 2, image.height // 2
    image.paste("black", (x - x // 10, y - y // 10, x + x // 10, y + y // 10))
    return image


def is_marked(pixels):
    return max(pixels.getpixel((pixels.width // 2, pixels.height // 2))) < 30


def camera_jpeg(picture, small, kind=LARGE_THUMBNAIL, **options):
    data = save(picture, "MPO", save_all=True, append_images=[marked(small)], **options)
    entry = Image.open(io.BytesIO(data)).mpinfo[0xB002][1]
    place = struct.pack("<II", entry["Size"], entry["DataOffset"])
    return data.replace(bytes(4) + place, struct.pack("<I", kind) + place)


def test_a_preview_is_decoded_in_place_of_its_picture_if_it_is_large_enough():
    data = camera_jpeg(stored(scene(1600, 1200), 6), stored(scene(640, 480), 6), exif=exif(6))
    picture = read(data)
    assert (picture.width, picture.height, picture.frames) == (1600, 1200, 1)
    assert distance(picture.pixels, marked(scene(640, 480))) < 2
    assert not is_marked(read(data, side=600).pixels)
    assert not is_marked(Image.open(io.BytesIO(preview(io.BytesIO(data)))))


@pytest.mark.parametrize(
    ("small", "kind"),
    [
        (scene(640, 480).rotate(180), LARGE_THUMBNAIL),
        (ImageOps.mirror(scene(640, 480)), LARGE_THUMBNAIL),
        (scene(640, 480).point(lambda value: value * 0.9), LARGE_THUMBNAIL),
        (scene(640, 427), LARGE_THUMBNAIL),
        (scene(640, 480), STEREO_VIEW),
    ],
    ids=["turned since", "mirrored since", "brightened since", "cropped since", "no preview"],
)
def test_a_preview_of_another_picture_is_not_used(small, kind):
    picture = read(camera_jpeg(scene(1600, 1200), small, kind))
    assert not is_marked(picture.pixels)
    assert distance(picture.pixels, scene(*picture.pixels.size)) < 2


def test_a_preview_that_is_cut_short_is_not_used():
    assert not is_marked(read(camera_jpeg(scene(1600, 1200), scene(640, 480))[:-2000]).pixels)
