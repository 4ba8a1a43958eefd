"""ExifTool, kept open between files: starting it takes as long as reading forty."""

import os
import re
import resource
import socket
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from lookalike import programs
from lookalike.errors import BadInput

PATIENCE_SECONDS = 60
_MOST_MEMORY = 2 << 30  # a few bytes of packed metadata can unpack to any size

# The values of each tag, by a name such as "EXIF:Model" or "XMP-dc:Subject".
Tags = dict[str, list[str]]

_seats = threading.BoundedSemaphore(os.cpu_count() or 1)
_idle: list[_Process] = []
os.register_at_fork(after_in_child=_idle.clear)


def read_tags(source: Path | bytes, names: str, **options: int | str) -> Tags:
    """The tags whose names match the pattern `names`. `options` are those of ExifTool's API."""
    # IPTC is asked for unconverted, like EXIF, so that `text` judges both.
    settings = [str(part) for pair in {"CharsetIPTC": "UTF8", **options}.items() for part in pair]
    pairs = ask("read", *path_or_bytes(source), names, *settings)
    tags = defaultdict(list)
    for name, value in zip(pairs[::2], pairs[1::2], strict=True):
        tags[name.decode()].append(text(value))
    return dict(tags)


def path_or_bytes(source: Path | bytes) -> tuple[bytes, bytes]:
    return (os.fsencode(source.absolute()), b"") if isinstance(source, Path) else (b"", source)


def pattern_of(names: Iterable[str]) -> str:
    """For `read_tags`: these tags, in any group and language."""
    bare = sorted({name.rpartition(":")[2] for name in names})
    return rf"(?:{'|'.join(map(re.escape, bare))})(?:-[\w-]+)?"


def text(value: bytes) -> str:
    """Many programs write UTF-8 without saying so, and other text is almost never valid UTF-8."""
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        is_cut = error.reason == "unexpected end of data" and not value[: error.start].isascii()
        return value[: error.start].decode() if is_cut else value.decode("cp1252", "replace")


def ask(*request: str | bytes) -> list[bytes]:
    """One operation of exiftool.pl, from any thread. Raises BadInput if it crashes or hangs."""
    fields = [field.encode() if isinstance(field, str) else field for field in request]
    with _seats:
        try:
            process = _idle.pop()
        except IndexError:
            process = _Process()
        # A process ends by itself when it is idle for long, so its first failure proves nothing.
        answer = process.ask(fields)
        if answer is None:
            process = _Process()
            answer = process.ask(fields)
        if answer is None:
            raise BadInput("ExifTool crashed on it, or did not finish")
        _idle.append(process)
        return answer


@cache
def installed() -> Path:
    """The folder with the `exiftool` and `perl` programs."""
    from lookalike.settings import Settings

    return programs.install(Settings().cache.absolute(), programs.EXIFTOOL)


class _Process:
    def __init__(self) -> None:
        script = Path(__file__).with_suffix(".pl")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._child = subprocess.Popen(
                [installed() / "perl", script, str(PATIENCE_SECONDS)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                env={},
            )
            ours.settimeout(PATIENCE_SECONDS)
            self._requests, self._answers = ours.makefile("wb"), ours.makefile("rb")
        if sys.platform == "linux":
            with suppress(PermissionError):  # it has inherited a lower limit
                resource.prlimit(self._child.pid, resource.RLIMIT_DATA, (_MOST_MEMORY,) * 2)

    def ask(self, fields: Sequence[bytes]) -> list[bytes] | None:
        """None if the process is lost."""
        try:
            self._requests.write(len(fields).to_bytes(4))
            for field in fields:
                self._requests.writelines([len(field).to_bytes(4), field])
            self._requests.flush()
            return [self._take(self._take_number()) for _ in range(self._take_number())]
        except OSError:
            self._child.kill()
            self._child.wait()
            return None

    def _take_number(self) -> int:
        return int.from_bytes(self._take(4))

    def _take(self, length: int) -> bytes:
        data = self._answers.read(length)
        if len(data) < length:
            raise ConnectionResetError
        return data
