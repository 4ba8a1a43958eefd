"""Ends the processes that a killed launcher leaves behind."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def processes_file(data: Path) -> Path:
    return data / "run" / "processes.json"


def record(data: Path, pids: dict[str, int]) -> None:
    """With their start times, since the system hands a pid out again."""
    processes = {}
    for name, pid in pids.items():
        with suppress(psutil.Error):
            processes[name] = {"pid": pid, "started": psutil.Process(pid).create_time()}
    draft = processes_file(data).with_suffix(".draft")
    draft.write_text(json.dumps({"launcher": os.getpid(), "processes": processes}))
    draft.replace(processes_file(data))


def reap(data: Path, launcher: int | None = None) -> None:
    """With `launcher`, only if no later launcher has taken the folder over."""
    try:
        recorded = json.loads(processes_file(data).read_bytes())
    except FileNotFoundError, ValueError:  # a power cut can leave it empty, and nothing running
        return
    if launcher not in (None, recorded["launcher"]):
        return
    (data / "running.json").unlink(missing_ok=True)
    left = []
    for entry in recorded["processes"].values():
        with suppress(psutil.Error, ProcessLookupError, PermissionError):
            process = psutil.Process(entry["pid"])
            # A copy of a running folder has the file too, but those processes have their launcher.
            is_orphan = launcher is not None or process.ppid() != recorded["launcher"]
            if is_orphan and abs(process.create_time() - entry["started"]) < 2:
                left += [process, *process.children()]
                os.killpg(process.pid, signal.SIGKILL)  # the stores are made to survive this
    psutil.wait_procs(left, timeout=1)


if __name__ == "__main__":
    parent = os.getppid()
    sys.stdin.read()
    reap(Path(sys.argv[1]), parent)
