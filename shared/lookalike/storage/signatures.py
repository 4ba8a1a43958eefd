"""The miniatures by which candidates for copies are screened. They are stored as vectors are."""

from collections.abc import Sequence

from lookalike.storage.collection import Collection

IDENTITY = "signature@1"


def signatures(collection: Collection, rows: Sequence[int]) -> dict[int, bytes]:
    """Of those rows that have one, in the order asked for."""
    key = collection.key(f"vectors:{IDENTITY}")
    found = collection.database.call("HMGET", key, *rows) if rows else []
    return {row: stored for row, stored in zip(rows, found, strict=True) if stored}
