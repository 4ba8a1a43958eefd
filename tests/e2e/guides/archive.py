from PIL import ExifTags, Image

from tests.support.exiftool import packet
from tests.support.pictures import encoded, scene
from tests.support.watching import write

ODENSE = "Places|Denmark|Odense"


def prepare(folder):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2009:07:01 12:00:00"
    photos = {f"2009/harbour-{n}.jpg": encoded(scene(n, "blue"), exif=exif) for n in (1, 2, 3)}
    photos["2009/harbour-1.jpg.xmp"] = packet(hierarchy=[ODENSE])
    photos["backup/harbour-3.jpg"] = photos["2009/harbour-3.jpg"]
    write(folder / "Pictures", photos)


def check(client, folder):
    archive, root = client.collection("archive"), folder / "Pictures"
    client.wait(archive.scan())
    images = {image.name: image for image in archive.export()}
    assert sorted(images) == [f"2009/harbour-{n}.jpg" for n in (1, 2, 3)]
    assert archive.search(tags=["Denmark"], facts={"taken": "2009"}).total >= 2
    assert ODENSE in (root / "2009/harbour-2.jpg.xmp").read_text()
    assert [it.name for it in root.glob(".lookalike-held/**/*.jpg")] == ["harbour-3.jpg"]
    assert not (root / "backup/harbour-3.jpg").exists()
