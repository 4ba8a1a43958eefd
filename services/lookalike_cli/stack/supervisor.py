"""Starts child processes, restarts those that die, and stops them in order."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike_cli.output import say
from lookalike_cli.stack import reaper

_LOG_BYTES = 5_000_000


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    advice: str = ""  # for when it does not start


class Child:
    def __init__(self, program: Program, logs: Path) -> None:
        self.program = program
        self.log = logs / f"{program.name}.log"
        self.restart_at: float | None = None
        self.pause = 0.0
        # A file and not a pipe, which would block the child while the launcher is suspended.
        self._output = self.log.open("ab", buffering=0)
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.program.command,
            env={**os.environ, **self.program.environment},
            cwd=self.program.folder,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            process_group=0,  # Ctrl-C reaches the supervisor alone, which then stops them in order
            umask=0o077,
        )
        self.started, self.restart_at = time.monotonic(), None

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self.process.pid, number)

    def last_line(self) -> str:
        return self.log.read_text(errors="replace").strip().rpartition("\n")[2] or "no output"

    def rotate_log(self) -> None:
        if os.fstat(self._output.fileno()).st_size > _LOG_BYTES:
            with suppress(FileNotFoundError):
                Path(f"{self.log}.1").replace(f"{self.log}.2")
            with suppress(OSError):  # on a full disk, the lines are dropped
                shutil.copyfile(self.log, f"{self.log}.1")
            self._output.truncate(0)


class Supervisor:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._stages: list[list[Child]] = []
        (data / "logs").mkdir(mode=0o700, exist_ok=True)
        reaper.reap(data)
        # It waits for this pipe to close, as it does however the supervisor ends.
        self._reaper = subprocess.Popen(
            [sys.executable, "-P", "-m", reaper.__name__, str(data)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def children(self) -> list[Child]:
        return [child for stage in self._stages for child in stage]

    def start(self, programs: list[Program]) -> None:
        self._stages.append([])
        for program in programs:
            self._stages[-1].append(Child(program, self._data / "logs"))
            self._record()

    def require_running(self) -> None:
        for child in self.children:
            if child.process.poll() is not None:
                raise LookalikeError(
                    f"{child.program.name} did not start: {child.last_line()} (see {child.log})"
                    + child.program.advice
                )

    def revive(self) -> None:
        """Restart whatever has died; more slowly if it keeps failing at once."""
        now = time.monotonic()
        for child in self.children:
            child.rotate_log()
            if child.restart_at is None and (code := child.process.poll()) is not None:
                child.send(signal.SIGKILL)  # gunicorn's workers outlive their master
                failing = code > 0 and now - child.started < 10
                child.pause = min(2 * child.pause + 0.5, 5) if failing else 0
                child.restart_at = now + child.pause
                news = f"{child.program.name} ended ({code}); restarting it. See {child.log}"
                with suppress(OSError):  # its output may be on a full disk
                    say(news, err=True)
            elif child.restart_at is not None and now >= child.restart_at:
                child.start()
                with suppress(OSError):
                    self._record()

    def stop(self) -> None:
        for stage in reversed(self._stages):
            running = [child for child in stage if child.restart_at is None]
            for child in running:
                child.send(signal.SIGTERM)
            deadline = time.monotonic() + 5
            for child in running:
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(max(deadline - time.monotonic(), 0))
                child.send(signal.SIGKILL)
                child.process.wait()
        self._reaper.communicate()

    def _record(self) -> None:
        alive = [child for child in self.children if child.restart_at is None]
        reaper.record(self._data, {child.program.name: child.process.pid for child in alive})
