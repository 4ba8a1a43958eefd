"""Labels from a Parquet file, whose columns are named as a sheet's are."""

import json
import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.labels.label import Label
from lookalike.files.labels.objects import from_columns, parse_json
from lookalike.files.sheets import column_names

_MAGIC = b"PAR1"


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC or path.suffix.lower() == ".parquet"


def read(path: Path) -> Iterator[Label]:
    import pyarrow.parquet  # a tenth of a second, which other labels need not pay

    try:
        with path.open("rb") as file:
            yield from _labels(pyarrow.parquet.ParquetFile(file))
    except pyarrow.ArrowException as error:
        raise BadInput(f"not a whole Parquet file ({error})") from error


def _labels(table: Any) -> Iterator[Label]:
    schema = table.schema_arrow
    names = dict(zip(schema.names, column_names(schema.names), strict=True))
    if not {cells.FILE, "name"} & {*names.values()}:
        raise BadInput(f"no column is named 'file'; there are: {', '.join(schema.names[:20])}")
    wanted = [path for field in schema if (path := _path_to_read(field, names[field.name]))]
    classes = _class_names(schema)
    rows = (row for batch in table.iter_batches(columns=wanted) for row in batch.to_pylist())
    for number, row in enumerate(rows, start=1):
        fields: dict[str, Any] = {}
        for column, cell in row.items():
            value = _plain(cell, classes.get(column, {}))
            if names[column] == cells.TAGS and cells.TAGS in fields:  # tag1, tag2
                value = [*_listed(fields[cells.TAGS]), *_listed(value)]
            fields[names[column]] = value
        if isinstance(packed := fields.get(cells.ATTRIBUTES), str):
            fields[cells.ATTRIBUTES] = parse_json(packed or "{}", f"row {number}")
        yield from_columns(fields, number, "row")


def _path_to_read(field: Any, name: str) -> str | None:
    """Pictures' bytes and vectors are most of a file, and are left on the disk."""
    from pyarrow import types

    kind = field.type
    if types.is_struct(kind) and name == cells.FILE:  # Hugging Face's {bytes, path}
        return f"{field.name}.path"
    item = getattr(kind, "value_type", kind)
    is_vector = item is not kind and types.is_floating(item)
    is_opaque = types.is_binary(item) or types.is_large_binary(item) or types.is_nested(item)
    is_wanted = name in (cells.TAGS, cells.ATTRIBUTES) or not (is_vector or is_opaque)
    return field.name if is_wanted and not field.name.startswith("__index_level") else None


def _class_names(schema: Any) -> dict[str, dict[int, str | None]]:
    """Hugging Face stores a class as its number, or -1 for none, and the names in the schema."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        items = {name: it[0] if isinstance(it, list) else it for name, it in features.items()}
        names = {name: it.get("feature", it).get("names") for name, it in items.items()}
    except TypeError, LookupError, ValueError, AttributeError:
        return {}
    return {name: {-1: None} | dict(enumerate(own)) for name, own in names.items() if own}


def _plain(cell: Any, classes: dict[int, str | None]) -> Any:
    """As JSON would hold it. A data frame marks a gap with NaN, and so turns 3 into 3.0."""
    if isinstance(cell, list):
        return [it for it in (_plain(item, classes) for item in cell) if it is not None]
    if isinstance(cell, dict):
        return cell["path"] if [*cell] == ["path"] else cell
    if isinstance(cell, float | Decimal):
        return None if math.isnan(cell) else int(cell) if float(cell).is_integer() else float(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, int):
        return classes.get(cell, cell)
    return cell if cell is None else str(cell)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
