"""A small archive whose files say when, where and with what they were taken."""

from PIL import ExifTags, Image
from skimage import data

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded, scene

ODENSE, KYOTO = (55.396, 10.388), (35.012, 135.768)


def photo(picture, taken=None, position=None, camera=None, caption=None):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken.replace("-", ":")
    if position:
        north, east = ((degrees, 0, 0) for degrees in position)
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: north, 3: "E", 4: east})
    if camera:
        exif[ExifTags.Base.Model] = camera
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    return encoded(picture, exif=exif, quality=90)


def sample(name):
    picture = Image.fromarray(getattr(data, name)()).convert("RGB")
    picture.thumbnail((256, 256))
    return picture


def fill_archive(stack, collection):
    """Gives the images' ids by the names of their files, without folder and ending."""
    files = {
        "Scans/1998/a": (photo(sample("cat"), "1998-07-04 12:00:00", ODENSE), {"price": "9.90"}),
        "Scans/b": (photo(sample("coffee"), "2008-01-01 00:00:00", ODENSE, "G9"), {"price": "10"}),
        "Scans/c": (photo(sample("rocket"), "2012-12-31 23:59:59", KYOTO, "G9"), {"price": 4}),
        "Trips/d": (
            photo(sample("astronaut"), "2012-05-17 09:00:00", ODENSE, "D90", "Mrs Brenholt"),
            {"sizes": ["S", "M"]},
        ),
        "Trips/Søndergade": (photo(sample("brick"), "2013-01-01 00:00:00"), {}),
        "e": (photo(scene(1, "green")), {}),
    }
    manifest = [ManifestEntry(name=f"{name}.jpg", attributes=it[1]) for name, it in files.items()]
    items = stack.upload(collection, [content for content, _ in files.values()], manifest)
    return {name.rpartition("/")[2]: item.id for name, item in zip(files, items, strict=True)}
