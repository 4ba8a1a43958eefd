"""Tags on their way out as text. CSV and JSON Lines are read back as label files."""

import csv
import json
from collections.abc import Iterable
from typing import TextIO

from lookalike.files import cells
from lookalike.schemas.images import Image

_COLUMNS = (cells.FILE, cells.TAGS, cells.ATTRIBUTES, cells.ID, cells.KEY, cells.BULK_TAGS)


def write_csv(images: Iterable[Image], stream: TextIO) -> None:
    """One row for each file of each image. Open `stream` as UTF-8 with `newline=""`."""
    csv.writer(stream).writerow(_COLUMNS)
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    for image in images:
        tags, guesses = cells.join_tags(image.tags), cells.join_tags(image.bulk_tags)
        for file in image.files:
            attributes = json.dumps(file.attributes, ensure_ascii=False) if file.attributes else ""
            row = [file.name, tags, attributes, file.sha256, file.key or "", guesses]
            writer.writerow(map(cells.guard, row))


def write_jsonl(images: Iterable[Image], stream: TextIO) -> None:
    for image in images:
        stream.write(image.model_dump_json() + "\n")


def write_names(images: Iterable[Image], stream: TextIO) -> None:
    """One on each line, as `rsync --files-from` and data loaders take them."""
    for image in images:
        stream.writelines(
            name.replace("\n", "%0A").replace("\r", "%0D") + "\n" for name in image.names
        )
