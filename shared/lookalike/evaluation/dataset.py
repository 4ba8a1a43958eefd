"""A folder of images with what is known to be true of them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lookalike import metadata
from lookalike.errors import BadInput
from lookalike.files.cells import FILE
from lookalike.files.folders import LocalImage, find_images, problem
from lookalike.files.gather import GatheredImage, gather
from lookalike.files.labels import Label, match_labels
from lookalike.files.sheets import read_rows
from lookalike.files.sidecars import read_packet
from lookalike.files.walking import as_text
from lookalike.tags import tag_key

_TEST_FOLDERS = {"test", "testing"}
_SPLIT_FOLDERS = {"train", "training", "val", "valid", "validation", *_TEST_FOLDERS}


@dataclass(frozen=True, slots=True)
class Item:
    path: Path
    tags: Sequence[str] = ()  # as keys, so that two spellings are one tag
    captions: Sequence[str] = ()
    is_test: bool = False


@dataclass(frozen=True)
class Dataset:
    name: str
    items: list[Item]  # each has a tag or a caption
    unlabelled: int = 0
    problems: list[str] = field(default_factory=list)

    def summary(self) -> str:
        """What was understood of the folder, for a person to check."""
        tags = sorted({tag for item in self.items for tag in item.tags})
        listed = f" ({', '.join(tags[:5])}{', ...' * (len(tags) > 5)})" if tags else ""
        return (
            f"{len(self.items)} images, {sum(item.is_test for item in self.items)} of them for "
            f"testing; {len(tags)} tags{listed}; {self.unlabelled} left out as unlabelled"
        )

    def sample(self, count: int) -> Dataset:
        rows = random.Random(0).sample(range(len(self.items)), min(count, len(self.items)))
        return replace(self, items=[self.items[row] for row in sorted(rows)])


def read_dataset(folder: Path, labels: Path | None = None, captions: Path | None = None) -> Dataset:
    """By the sheets given, else by labels.csv and captions.csv in `folder`, else by subfolder."""
    beside = {path.name.lower(): path for path in folder.iterdir()}
    if not labels and not captions:
        labels, captions = beside.get("labels.csv"), beside.get("captions.csv")
    problems: list[str] = []
    if labels:
        items = _by_sheet(folder, labels, problems)
    else:
        found = find_images([folder])
        problems += found.problems
        bare = {image: Item(image.path) for image in found.images}
        items = bare if captions else _by_subfolder(found.images)
    if not items:
        raise BadInput(f"There are no images in {as_text(folder)}.")
    if captions:
        for image, texts in _captions(captions, list(items), problems).items():
            items[image] = replace(items[image], captions=texts)
    known = [item for item in items.values() if item.tags or item.captions]
    if not known and (sheet := labels or captions):
        raise BadInput(f"{as_text(sheet)} gives no tag or caption to an image in the folder.")
    if not known:
        raise BadInput(
            f"{as_text(folder)} needs a labels.csv, a captions.csv or a subfolder for each class."
        )
    return Dataset(as_text(folder.resolve().name), known, len(items) - len(known), problems)


def _by_sheet(folder: Path, sheet: Path, problems: list[str]) -> dict[LocalImage, Item]:
    gathered = gather([folder], sheet)
    problems += gathered.problems + _unmatched(sheet, gathered.unmatched)
    return {
        LocalImage(image.path, image.name): Item(
            image.path,
            [tag_key(tag) for tag in (*image.tags, *_keywords(image, problems))],
            [str(image.attributes["caption"])] if "caption" in image.attributes else (),
            tag_key(str(image.attributes.get("split"))) == "test",
        )
        for image in gathered.images
    }


def _keywords(image: GatheredImage, problems: list[str]) -> list[str]:
    """Those of its sidecars."""
    read = metadata.read(None, [read_packet(path) for path in image.sidecars])
    problems += (f"{image.name}: {problem}" for problem in read.problems)
    return read.keywords


def _by_subfolder(images: Sequence[LocalImage]) -> dict[LocalImage, Item]:
    """The class is the first folder in which the paths differ, after any `train/` or `test/`."""
    folders = _unwrapped([[tag_key(part) for part in it.name.split("/")[:-1]] for it in images])
    splits = [parts[0] if parts and parts[0] in _SPLIT_FOLDERS else None for parts in folders]
    if len({*splits} - {None}) > 1:  # one alone may be a class, such as `train` beside `bus`
        inside = [parts[1:] if split else [] for parts, split in zip(folders, splits, strict=True)]
        folders = _unwrapped(inside)
    else:
        splits = [None] * len(images)
    if len(classes := {parts[0] for parts in folders if parts}) == 1:
        raise BadInput(f"The subfolders make one class, {classes.pop()!r}. It takes two or more.")
    return {
        image: Item(image.path, parts[:1], is_test=split in _TEST_FOLDERS)
        for image, parts, split in zip(images, folders, splits, strict=True)
    }


def _unwrapped(folders: list[list[str]]) -> list[list[str]]:
    """Without the leading folders that all paths share, such as `images/`."""
    while len({parts[0] for parts in folders if parts}) == 1 and max(map(len, folders)) > 1:
        folders = [parts[1:] for parts in folders]
    return folders


def _captions(
    sheet: Path, images: Sequence[LocalImage], problems: list[str]
) -> dict[LocalImage, list[str]]:
    """An image may have several rows, which a label sheet's attributes cannot."""
    try:
        rows = list(read_rows(sheet.read_bytes().decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise BadInput(f'{as_text(sheet)}: not UTF-8 text; save it as "CSV UTF-8"') from error
    except BadInput as error:
        raise BadInput(problem(sheet, error)) from error
    if not any("caption" in row.cells for row in rows):
        raise BadInput(f"{as_text(sheet)}: no captions; the first row should be: file,caption")
    labels: dict[str, Label] = {}
    texts: dict[str, list[str]] = {}
    for row in rows:
        file = row.cells.get(FILE, "").strip().replace("\\", "/")
        if caption := row.cells.get("caption", "").strip():
            labels.setdefault(file, Label(file, [], {}, row.line))
            texts.setdefault(file, []).append(caption)
    matched = match_labels(list(labels.values()), images, sheet)
    problems += matched.problems + _unmatched(sheet, matched.unmatched)
    return {image: texts[own[0].file] for image, own in matched.labels.items()}


def _unmatched(sheet: Path, labels: Sequence[Label]) -> list[str]:
    return [f"{as_text(sheet)}: {it.place}: no image is named {it.file!r}" for it in labels]
