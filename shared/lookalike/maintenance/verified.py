"""Which pictures an earlier check has read and found sound. Losing this costs only time."""

import hashlib
from array import array
from contextlib import suppress
from pathlib import Path


class Verified:
    """A picture is known by a text that changes whenever it is written, or should differ."""

    def __init__(self, path: Path | None, *, afresh: bool) -> None:
        self._path = path
        self._earlier: set[int] = set()
        self._sound = array("Q")
        if path and not afresh:
            with suppress(OSError, ValueError):
                self._earlier = set(array("Q", path.read_bytes()))

    def knows(self, picture: str) -> bool:
        if is_known := _short(picture) in self._earlier:
            self.add(picture)
        return is_known

    def add(self, picture: str) -> None:
        self._sound.append(_short(picture))

    def save(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.write_bytes(self._sound.tobytes())


def _short(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
