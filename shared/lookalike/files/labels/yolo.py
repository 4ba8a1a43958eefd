"""Labels from a YOLO data set: each image gets the classes of the lines in its `.txt` file.

Ultralytics' `data.yaml` names the classes and where each split's images lie. Darknet and labelImg
have only a list of names, beside the images or above them.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from lookalike.errors import BadInput
from lookalike.files.folders import find_images
from lookalike.files.labels.label import SPLIT, Attributes, Label, Scalar
from lookalike.files.walking import as_text
from lookalike.tags import distinct

_DESCRIPTIONS = ("data.yaml", "[!.]*.yaml", "[!.]*.yml", "classes.txt", "[!.]*.names")
_SPLITS = ("train", "val", "test")


def description_in(path: Path) -> Path | None:
    """The file that names the classes: this one, or the one in this folder."""
    if path.is_dir():
        return next((it for name in _DESCRIPTIONS for it in sorted(path.glob(name))), None)
    return path if any(map(Path(path.name.lower()).match, _DESCRIPTIONS)) else None


def read(description: Path) -> Iterator[Label]:
    folder = description.absolute().parent
    names, splits = _describe(description, folder)
    label_files = {image: _label_file(image) for image in splits}
    if not any(map(Path.exists, label_files.values())):
        raise BadInput("no picture has a .txt file of its name, in labels/ or beside it")
    for number, (image, label_file) in enumerate(label_files.items(), start=1):
        own = splits[image]
        attributes: Attributes = {SPLIT: own[0] if len(own) == 1 else own} if own else {}
        tags = _classes(label_file, names) if label_file.exists() else []
        yield Label(_relative(image, folder), tags, attributes, number, unit="picture")
    # A label file whose picture is gone matches no image, and is reported as such.
    used = {*label_files.values(), description.absolute()}
    apart = {file.parent for image, file in label_files.items() if file.parent != image.parent}
    strays = sorted({file for it in apart for file in it.glob("[!.]*.txt")} - used)
    for number, stray in enumerate(strays, start=len(label_files) + 1):
        if not description_in(stray):
            yield Label(_relative(stray, folder), [], {}, number, unit="picture")


def _describe(description: Path, folder: Path) -> tuple[dict[str, str], dict[Path, list[Scalar]]]:
    """The classes by number, and the splits of each image."""
    text = description.read_text("utf-8-sig")
    if description.suffix.lower() not in (".yaml", ".yml"):
        listed = {str(number): name.strip() for number, name in enumerate(text.splitlines())}
        root = folder.parent if folder.name == "labels" else folder
        return listed, {image: [] for image in _images(root)}
    try:
        fields = yaml.load(text, yaml.BaseLoader)  # all text, so that a class `no` is not False
    except yaml.YAMLError as error:
        raise BadInput(f"not valid YAML ({' '.join(str(error).split())})") from error
    names = fields.get("names") if isinstance(fields, dict) else None
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(it, str) for it in names.values()):
        raise BadInput("'names' should list the classes")
    splits: defaultdict[Path, list[Scalar]] = defaultdict(list)
    for split in _SPLITS:
        places = fields.get(split) or []
        for place in places if isinstance(places, list) else [places]:
            for image in _images(_find(folder, str(fields.get("path", "")), str(place))):
                splits[image] += [] if split in splits[image] else [split]
    return names, splits or {image: [] for image in _images(folder)}


def _find(folder: Path, root: str, place: str) -> Path | None:
    """`root` is often the author's own path, and Roboflow writes `../train` for `train`."""
    root, place = (text.replace("\\", "/") for text in (root, place))
    readings = (folder / root / place, folder / place.removeprefix("../"), folder / place)
    return next((Path(os.path.normpath(it)) for it in readings if it.exists()), None)


def _images(place: Path | None) -> list[Path]:
    """Those in a folder, or those that a text file lists. A split may be listed and not there."""
    if place is None:
        return []
    if place.is_dir():
        return [image.path for image in find_images([place]).images]
    lines = filter(None, map(str.strip, place.read_text("utf-8-sig").splitlines()))
    return [Path(os.path.normpath(place.parent / line.replace("\\", "/"))) for line in lines]


def _label_file(image: Path) -> Path:
    beside = image.with_suffix(".txt")
    above, found, below = beside.as_posix().rpartition("/images/")
    apart = Path(f"{above}/labels/{below}")
    return apart if found and (apart.exists() or not beside.exists()) else beside


def _classes(label_file: Path, names: dict[str, str]) -> list[str]:
    tags = []
    lines = label_file.read_text("utf-8-sig", errors="replace").splitlines()
    for line, fields in enumerate(map(str.split, lines), start=1):
        if fields:
            number = fields[0].rstrip("0").removesuffix(".") if "." in fields[0] else fields[0]
            if not names.get(number, "").strip():
                raise BadInput(
                    f"{as_text(label_file)}, line {line}: {fields[0][:20]!r} is not the number of "
                    "a class that has a name"
                )
            tags.append(names[number].strip())
    return distinct(tags)


def _relative(path: Path, folder: Path) -> str:
    return as_text(os.path.relpath(path, folder))
