"""A small labelled data set with one fault of each kind."""

from PIL import Image, ImageFilter

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded, jpeg, scene

_TAGS = {"red": "Red", "green": "green", "blue": "blue"}


def flawed_data_set():
    """The files, and their manifest."""
    rows = [
        (
            f"{colour}/{seed}.jpg",
            jpeg([seed, len(colour)], colour),
            [tag],
            "train" if seed else "test",
        )
        for colour, tag in _TAGS.items()
        for seed in range(10)
    ]
    files = {name: file for name, file, *_ in rows}
    rows += [
        ("wrong.jpg", jpeg(101, "red"), ["blue"], "train"),
        ("bare.jpg", jpeg(102, "green"), [], "train"),
        ("blurred.jpg", encoded(scene(103).filter(ImageFilter.GaussianBlur(3))), ["Red"], "train"),
        ("blank.jpg", encoded(Image.new("RGB", (99, 66), (200, 40, 40))), ["Red"], "train"),
        ("small-copy.jpg", encoded(scene([0, 3]).resize((160, 120)), quality=70), ["Red"], "train"),
        ("green/again.jpg", files["green/0.jpg"], ["green"], "train"),
        ("green/blue-1.jpg", files["blue/1.jpg"], ["green"], "train"),
    ]
    manifest = [
        ManifestEntry(name=name, tags=tags, attributes={"split": split})
        for name, _, tags, split in rows
    ]
    return [file for _, file, *_ in rows], manifest
