"""Files in a watched folder, as people and their programs make and change them."""

from tests.support.exiftool import packet
from tests.support.pictures import encoded, scene


def photo(seed, *keywords, turns=0):
    """The same seed and turns give the same pixels, whatever the keywords."""
    picture = scene(seed, ("red", "green", "blue")[seed % 3]).rotate(90 * turns, expand=True)
    return encoded(picture, quality=90, xmp=packet(keywords) if keywords else b"")


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root
