"""What befalls the machine itself: a disk that fills up, and a power cut."""

import os
import subprocess
from contextlib import contextmanager, suppress

from lookalike_cli.stack import reaper


class NoSmallDisk(Exception):
    """Only root can mount a small one, and only on Linux."""


@contextmanager
def small_disk(folder, megabytes):
    """Mounts a file system in memory, so that no real disk is ever filled."""
    options = ["-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if os.geteuid() or subprocess.run(["mount", *options], capture_output=True).returncode:
        raise NoSmallDisk(NoSmallDisk.__doc__)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, leaving=0):
    """Returns the file that takes the room."""
    state = os.statvfs(disk)
    assert os.path.ismount(disk) and state.f_blocks * state.f_frsize < 4e9, "not a small disk"
    with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        size = filler.tell() + state.f_bavail * state.f_frsize - leaving
        os.posix_fallocate(filler.fileno(), 0, size)
    return disk / "filler"


def cut_power(stack):
    """Every process ends at once."""
    stack.launcher.kill()
    stack.launcher.wait()
    reaper.reap(stack.data)


def redis_log(data):
    """The part that Redis appends to."""
    return max(data.glob("redis/*/*.incr.aof"), key=lambda it: int(it.name.split(".")[2]))


def tear_log(data, zeros=4_096):
    """As if the power had gone when the file had grown, and half of a write was on the disk."""
    with redis_log(data).open("ab") as log:
        log.write(
            b"*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$4\r\ntorn\r\n$20\r\nhalf" + bytes(zeros)
        )
