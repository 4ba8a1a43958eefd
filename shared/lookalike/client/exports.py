"""Taking records and vectors out in bulk."""

import io
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

from lookalike.client.requests import Requests, listed
from lookalike.schemas.exports import Export, ExportedImage, Format
from lookalike.schemas.filters import Filter

if TYPE_CHECKING:
    from lookalike.arrays import Floats


class ExportRequests(Requests):
    """Each takes the fields of a filter, and `descriptor` for vectors other than the first's."""

    def export(self, with_vectors: bool = False, **asked: Any) -> Iterator[ExportedImage]:
        """Every image, oldest first, as a stream."""
        rest = b""
        for chunk in self._export("jsonl", with_vectors, **asked):
            *lines, rest = (rest + chunk).split(b"\n")  # not at U+2028, as a text stream would
            yield from map(ExportedImage.model_validate_json, lines)

    def export_as(self, form: Format, file: IO[bytes], **asked: Any) -> None:
        file.writelines(self._export(form, **asked))

    def vectors(self, **asked: Any) -> tuple[list[str], Floats]:
        """The ids of the images that have a vector, oldest first, and those vectors as rows."""
        import numpy as np
        import pyarrow.parquet

        self.export_as("parquet", file := io.BytesIO(), **asked)
        table = pyarrow.parquet.read_table(file, columns=["id", "vector"]).drop_null()
        rows = {image_id: row for row, image_id in enumerate(table["id"].to_pylist())}
        vectors = table["vector"].to_numpy()[list(rows.values())]  # the table has a row a file
        return list(rows), np.stack(vectors) if rows else np.empty((0, 0), np.float32)

    def _export(
        self,
        form: Format,
        with_vectors: bool = False,
        descriptor: str | None = None,
        **filters: Any,
    ) -> Iterator[bytes]:
        wanted = Filter(**{name: listed(value) for name, value in filters.items()})
        asked = Export(
            format=form,
            filter=wanted.model_dump_json(exclude_defaults=True),
            with_vectors=with_vectors,
            descriptor=descriptor,
        )
        parameters = asked.model_dump(exclude_defaults=True)
        with self._transport.stream("GET", f"{self._path}/export", params=parameters) as response:
            yield from response.iter_bytes()
