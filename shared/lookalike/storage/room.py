"""Keeps the stores' disk from filling up, since Redis cannot even delete on a full one."""

import shutil
from contextlib import suppress
from pathlib import Path

from lookalike.errors import NoRoom

_RESERVE = 1024**3  # or a tenth of a small disk


class Room:
    """`folder` holds `redis` and `objects`. Without it, the stores' own operator sees to room."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def require_for_pictures(self, size: int = 0) -> None:
        self._require("objects", size, 1)

    def require_for_records(self) -> None:
        """Records may use half of the reserve, so that tagging outlasts importing."""
        self._require("redis", 0, 0.5)

    def _require(self, store: str, size: int, part: float) -> None:
        if self._folder is None:
            return
        disk = shutil.disk_usage(self._folder / store)
        reserve = part * min(_RESERVE, disk.total / 10) + _rewrite_size(self._folder / "redis")
        needed = size + reserve
        if disk.free < needed:
            raise NoRoom(
                f"The disk is nearly full: {self._folder} has {disk.free / 1e6:,.0f} MB free, and "
                f"needs {needed / 1e6:,.0f} MB to take more. Searching and deleting still work. "
                "Free some space, or delete images and empty the trash."
            )


def _rewrite_size(redis: Path) -> int:
    """Redis writes its log anew beside the old one, when that has grown or the trash is emptied."""
    with suppress(OSError):  # a rewrite has just ended, or the files are another user's
        return sum(file.stat().st_size for file in redis.glob("appendonlydir/*"))
    return 0
