"""A collection's records, and their vectors, as a stream of bytes."""

import io
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np

from lookalike.errors import BadInput
from lookalike.files.export import write_csv, write_jsonl, write_names
from lookalike.library.filtered import narrowed
from lookalike.library.presenting import image_fields, present
from lookalike.records import ImageRecord
from lookalike.schemas.exports import Export, ExportedImage, Format
from lookalike.schemas.questions import Passing
from lookalike.storage.collection import Collection
from lookalike.storage.lineup import Lineup
from lookalike.storage.vectors import Halves, Vectors

if TYPE_CHECKING:
    from lookalike.schemas.images import Image

MEDIA_TYPES: dict[Format, str] = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "txt": "text/plain",
}

_BATCH = 2_000

Batches = Iterable[list[ImageRecord]]


def export(collection: Collection, asked: Export, passing: Passing | None) -> Iterator[bytes]:
    """`passing` is a searcher's answer to the filter. A refusal comes before the first byte."""
    if passing and passing.unknown:
        raise BadInput(
            f"No image has the attribute {passing.unknown[0]!r}. "
            f"Near names: {', '.join(passing.near[passing.unknown[0]]) or 'none'}."
        )
    batches = _batches(collection, asked, passing)
    if asked.format == "parquet":
        return _as_parquet(batches, _vectors(collection, asked.descriptor))
    if asked.with_vectors:
        return _with_vectors(batches, _vectors(collection, asked.descriptor))
    return _as_text(([*map(present, records)] for records in batches), asked.format)


def _batches(collection: Collection, asked: Export, passing: Passing | None) -> Batches:
    if passing is None:
        # Until a watched file is decoded, it may yet turn out to be an edit of another image's.
        yield from batched((it for it in collection.scan() if it.browsable or it.task), _BATCH)
        return
    wanted = asked.wanted
    for rows in batched(sorted(passing.rows), _BATCH):
        records = (narrowed(record, wanted) for record in collection.records(rows).values())
        yield [record for record in records if record.files]


def _vectors(collection: Collection, descriptor: str | None) -> Vectors:
    serving = Lineup.of(collection).serving
    for spec in serving:
        if descriptor in (None, spec.name):
            return Vectors(collection, spec)
    names = ", ".join(spec.name for spec in serving)
    raise BadInput(f"The collection has no descriptor {descriptor!r}. It has: {names}.")


def _fetch(vectors: Vectors, records: list[ImageRecord]) -> Halves:
    return vectors.fetch(np.array([record.row for record in records], np.int64))


def _as_text(batches: Iterable[Iterable[Image]], form: Format) -> Iterator[bytes]:
    write = {"jsonl": write_jsonl, "csv": write_csv, "txt": write_names}[form]
    write([], header := io.StringIO(newline=""))
    # Without a byte order mark, Excel reads UTF-8 as a legacy code page.
    yield header.getvalue().encode("utf-8-sig" if form == "csv" else "utf-8")
    for images in batches:
        write(images, text := io.StringIO(newline=""))
        yield text.getvalue().removeprefix(header.getvalue()).encode()


def _with_vectors(batches: Batches, vectors: Vectors) -> Iterator[bytes]:
    def images(records: list[ImageRecord]) -> Iterator[ExportedImage]:
        for record, vector in zip(records, _fetch(vectors, records), strict=True):
            own = None if np.isnan(vector[0]) else vector.tolist()
            yield ExportedImage(**image_fields(record), vector=own)

    return _as_text(map(images, batches), "jsonl")


def _as_parquet(batches: Batches, vectors: Vectors) -> Iterator[bytes]:
    from lookalike.files.parquet_export import write_parquet  # PyArrow costs a gateway 40 MB

    pairs = (([*map(present, records)], _fetch(vectors, records)) for records in batches)
    return write_parquet(pairs, vectors.spec.identity, vectors.spec.width)
