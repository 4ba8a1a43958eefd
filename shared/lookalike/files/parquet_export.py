"""Files on their way out as Parquet, with their tags, facts and vectors."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

import numpy as np
import pyarrow
import pyarrow.parquet
from numpy.typing import NDArray

from lookalike.files import cells
from lookalike.schemas.facts import Facts
from lookalike.schemas.images import Image

VECTOR = "vector"

_TEXT = pyarrow.string()
_TYPES = {str: _TEXT, int: pyarrow.int64(), float: pyarrow.float64()}


def write_parquet(
    batches: Iterable[tuple[Sequence[Image], NDArray[np.float16]]], descriptor: str, width: int
) -> Iterator[bytes]:
    """One row for each file. A batch has a vector for each image, of NaNs if it has none yet."""
    schema = pyarrow.schema(
        [
            (cells.FILE, _TEXT),
            (cells.KEY, _TEXT),
            ("id", _TEXT),
            (cells.ID, _TEXT),
            (cells.TAGS, pyarrow.list_(_TEXT)),
            (cells.BULK_TAGS, pyarrow.list_(_TEXT)),
            (cells.ATTRIBUTES, _TEXT),
            *(
                (name, _TYPES[get_args(it.annotation)[0]])
                for name, it in Facts.model_fields.items()
            ),
            (VECTOR, pyarrow.list_(pyarrow.float32())),
        ],
        metadata={"descriptor": descriptor},
    )
    with pyarrow.parquet.ParquetWriter(sink := _Sink(), schema, compression="zstd") as writer:
        for images, vectors in batches:
            rows = [row for image in images for row in _rows(image)]
            table = pyarrow.Table.from_pylist(rows, schema)
            column = _lists(np.repeat(vectors, [len(it.files) for it in images], axis=0), width)
            writer.write_table(table.set_column(len(schema) - 1, schema.field(VECTOR), column))
            yield sink.taken()
    yield sink.taken()


def _rows(image: Image) -> Iterator[dict[str, Any]]:
    for file in image.files:
        yield vars(image.facts) | {
            cells.FILE: file.name,
            cells.KEY: file.key,
            "id": image.id,
            cells.ID: file.sha256,
            cells.TAGS: image.tags,
            cells.BULK_TAGS: image.bulk_tags,
            cells.ATTRIBUTES: json.dumps(file.attributes, ensure_ascii=False),
        }


def _lists(vectors: NDArray[np.float16], width: int) -> Any:
    lacking = np.isnan(vectors[:, 0])
    starts = width * np.concatenate([[0], np.cumsum(~lacking)]).astype(np.int32)
    values = vectors[~lacking].astype(np.float32).ravel()
    return pyarrow.ListArray.from_arrays(starts, values, mask=pyarrow.array(lacking))


class _Sink(io.BytesIO):
    """Hands over what has been written so far. The writer counts its position by itself."""

    def taken(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content
