"""A collection's records as a stream of text."""

import io
from collections.abc import Iterator

from lookalike.batches import batched
from lookalike.files.export import write_csv, write_jsonl
from lookalike.library.presenting import present
from lookalike.storage.collection import Collection

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


def export(collection: Collection, form: str) -> Iterator[str]:
    if form == "csv":
        yield "\ufeff"  # without it, Excel reads UTF-8 as a legacy code page
        write_csv([], header := io.StringIO(newline=""))
        yield header.getvalue()
    for records in batched(collection.scan(), 1_000):
        text, images = io.StringIO(newline=""), (present(record) for record in records)
        (write_csv if form == "csv" else write_jsonl)(images, text)
        yield text.getvalue().partition("\n")[2] if form == "csv" else text.getvalue()
