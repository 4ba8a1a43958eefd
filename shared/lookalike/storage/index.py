"""The ways to a collection's rows: by hash, key, pixels, place on disk, and step of deletion.

One sorted set holds them all, as a term, a NUL and a row. It follows from the records alone.
"""

from collections.abc import Iterator

from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind

END = "\0"
DELETED = "d"
MISSING = "m"
IDENTICAL = f"i{END}"
DISMISSED = "x"

_DIGITS = 32  # of a SHA-256; whoever follows the term compares the rest


def of_hash(sha256: str) -> str:
    """Images outside the trash that have this id, or a file with this hash."""
    return f"h{sha256[:_DIGITS]}{END}"


def of_trashed(image_id: str) -> str:
    return f"t{image_id[:_DIGITS]}{END}"


def of_step(step: str) -> str:
    """Images with a file that this step deleted."""
    return f"{DELETED}{step}{END}"


def of_key(key: str) -> str:
    return f"k{blind(key)}{END}"


def of_pixels(digest: str) -> str:
    return f"p{digest}{END}"


def of_dismissal(dismissal: str) -> str:
    return f"{DISMISSED}{dismissal}{END}"


def below(folder: str, prefix: str = "", *, missing: bool = False) -> str:
    """How the terms of a watched folder's files begin. A whole one ends in the file's stamp."""
    return f"{MISSING if missing else 'f'}{folder}/{prefix}"


def of_place(folder: str, name: str, *, missing: bool = False) -> str:
    return below(folder, name + END, missing=missing)


def terms(record: ImageRecord) -> Iterator[str]:
    if record.pixels:
        yield of_pixels(record.pixels)
    if record.identical_files:
        yield IDENTICAL
    yield from (of_dismissal(mark.partition(":")[0]) for mark in record.distinct_marks)
    for file in record.files:
        yield from terms_of_file(record, file)


def terms_of_file(record: ImageRecord, file: FileRecord) -> Iterator[str]:
    if file.deleted:
        yield from (of_step(file.deleted), of_trashed(record.id))
    else:
        yield from (of_hash(file.sha256), of_hash(record.id))
        if file.key:
            yield of_key(file.key)
    if place := file.place:
        yield f"{of_place(place.folder, file.name, missing=place.missing)}{place.stamp}{END}"


def entries(record: ImageRecord | None) -> set[str]:
    return {f"{term}{record.row}" for term in terms(record)} if record else set()


def span(prefix: str) -> tuple[bytes, bytes]:
    """The bounds of the entries that begin so. No byte of UTF-8 is 0xFF."""
    return b"[" + prefix.encode(), b"(" + prefix.encode() + b"\xff"


def row_of(entry: bytes) -> int:
    return int(entry.rpartition(b"\0")[2])
