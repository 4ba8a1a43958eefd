"""Telling that a file is unchanged without reading it, and naming it whatever its bytes."""

import os
from collections.abc import Iterable
from urllib.parse import quote, unquote_to_bytes


def stamp_of(found: os.stat_result) -> str:
    """The change time is in it, as editors can keep both a file's size and its modified time."""
    return f"{found.st_size:x}.{found.st_mtime_ns:x}:{found.st_ctime_ns:x}"


def with_sidecars(stamp: str, sidecars: Iterable[str]) -> str:
    return "+".join([stamp, *sidecars])


def own_part(stamp: str) -> str:
    return stamp.partition("+")[0]


def content_part(stamp: str) -> str:
    """The size and the modified time, which a move leaves as they are."""
    return stamp.partition(":")[0]


def changed_at(stamp: str) -> float:
    """The last change of the file or a sidecar, in Unix time."""
    return max(int(part.partition(":")[2] or "0", 16) for part in stamp.split("+")) / 1e9


def is_same_content(stamp: str, other: str) -> bool:
    return content_part(stamp) == content_part(other)


def escape(name: str) -> str:
    return quote(os.fsencode(name))


def unescape(escaped: str) -> str:
    return os.fsdecode(unquote_to_bytes(escaped))


def real_name(name: str, escaped: str | None) -> str:
    return unescape(escaped) if escaped else name
