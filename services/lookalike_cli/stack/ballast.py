"""Room that the stack holds back, and gives to its stores when another program fills the disk."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_SLICE = 2 * 1024 * 1024  # a little at a time, or that program would take it all
_SIZE = 8 * _SLICE


def balance(data: Path) -> None:
    path, free = data / "run" / "ballast", shutil.disk_usage(data).free
    size = path.stat().st_size if path.exists() else 0
    with suppress(OSError):
        if free < _SLICE and size:
            os.truncate(path, max(size - _SLICE, 0))
        elif free > _SIZE and size < _SIZE:
            with path.open("ab") as file:
                file.write(os.urandom(_SIZE - size))  # some file systems store zeros in no room
