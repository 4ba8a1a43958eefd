"""Mends Redis's append-only file, whose end a power cut can leave full of zeros or rubbish.

Redis syncs each write before it answers. So damage with no write after it is the write that was
under way, which nobody was told had succeeded.
"""

import mmap
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

_COMMAND = re.compile(rb"\*(\d{1,9})\r\n(?=\$\d{1,2}\r\n[A-Za-z]+\r\n)")
_ARGUMENT = re.compile(rb"\$(\d{1,10})\r\n")


@dataclass(frozen=True)
class Damage:
    file: Path
    start: int  # the end of the last whole transaction before it
    holds_writes: bool  # there are more after it

    @property
    def size(self) -> int:
        return self.file.stat().st_size - self.start

    def set_aside(self) -> Path:
        """Moves all from `start` on to a file of its own, and returns that."""
        aside = self.file.parent.with_name(f"set-aside-{datetime.now(UTC):%Y%m%dT%H%M%S}.aof")
        aside.touch(0o600)
        with self.file.open("r+b") as log, aside.open("ab") as copy:
            log.seek(self.start)
            shutil.copyfileobj(log, copy)
            copy.flush()
            os.fsync(copy.fileno())
            log.truncate(self.start)
            os.fsync(log.fileno())
        return aside


def find_damage(redis: Path, programs: Path) -> Damage | None:
    """In the part that Redis appends to. The others are synced before they are named."""
    manifest = redis / "appendonlydir" / "appendonly.aof.manifest"
    names = re.findall(r"file (\S+) .*type i", manifest.read_text()) if manifest.exists() else []
    if not names:
        return None
    file = manifest.with_name(names[-1])
    checked = subprocess.run([programs / "redis-check-aof", file], capture_output=True)
    if not checked.returncode or not (sound := re.search(rb"ok_up_to=(\d+)", checked.stdout)):
        return None
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as log:
        at = start = int(sound[1])
        while end := _end_of_command(log, at):  # those of a transaction that never closed
            at = end
        return Damage(file, start, bool(_COMMAND.search(log, at + 1)))


def _end_of_command(log: mmap.mmap, at: int) -> int | None:
    if not (command := _COMMAND.match(log, at)):
        return None
    at = command.end()
    for _ in range(int(command[1])):
        if not (argument := _ARGUMENT.match(log, at)):
            return None
        at = argument.end() + int(argument[1]) + 2
        if log[at - 2 : at] != b"\r\n":
            return None
    return at
