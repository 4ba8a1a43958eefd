"""Installs the local stack as a service of the user's, with systemd or launchd."""

import hashlib
import os
import plistlib
import subprocess
import sys
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from lookalike.errors import LookalikeError, NotFound
from lookalike.settings import Settings
from lookalike_cli.stack.servers import write_private

_PASSED_ON = ("LOOKALIKE_", "HF_", "XDG_CACHE_HOME", "SSL_CERT_", "TZ")
_PATHS = ("data", "cache", "weights")


class Systemd:
    def __init__(self, name: str) -> None:
        self.file = user_config_path("systemd") / "user" / f"{name}.service"

    def start(self, command: list[str], environment: dict[str, str], log: Path) -> str:
        lines = [
            "[Unit]",
            "Description=Lookalike",
            "StartLimitIntervalSec=0",
            "[Service]",
            f"ExecStart={_quoted(command[0])} "
            + " ".join(_quoted(word).replace("$", "$$") for word in command[1:]),
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "KillMode=mixed",  # the launcher stops the others, in order
            "Restart=on-failure",
            "RestartSec=10",
            "StandardOutput=null",  # it has the sign-in link
            "StandardError=journal",
            "[Install]",
            "WantedBy=default.target",
        ]
        write_private(self.file, "\n".join(lines) + "\n")
        for action in (["daemon-reload"], ["enable", self.file.name], ["restart", self.file.name]):
            _run("systemctl", "--user", *action)
        messages = f"`journalctl --user -u {self.file.stem}` shows its messages."
        try:
            _run("loginctl", "enable-linger")
        except LookalikeError:
            return (
                "It runs while you are logged in. To have it start with the machine, run "
                f"`sudo loginctl enable-linger $USER`. {messages}"
            )
        return f"It starts with the machine. {messages}"

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)


class Launchd:
    def __init__(self, name: str) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
        self._domain = f"gui/{os.getuid()}"

    def start(self, command: list[str], environment: dict[str, str], log: Path) -> str:
        job = {
            "Label": self.file.stem,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ProcessType": "Interactive",  # any other is throttled
            "StandardErrorPath": str(log),
        }
        self.stop()
        write_private(self.file, plistlib.dumps(job).decode())
        _run("launchctl", "bootstrap", self._domain, str(self.file))
        return f"It starts when you log in. Its messages are in {log}."

    def stop(self) -> None:
        """launchctl fails for a job that is not loaded."""
        subprocess.run(["launchctl", "bootout", self._domain, self.file], capture_output=True)


def enable(settings: Settings, options: list[str]) -> str:
    """Runs `lookalike up` with today's settings. Returns what the owner should know."""
    environment = {name: it for name, it in os.environ.items() if name.startswith(_PASSED_ON)}
    for name in _PATHS:
        if path := getattr(settings, name):
            environment[f"LOOKALIKE_{name.upper()}"] = str(path.absolute())
    manager, logs = _manager(settings), settings.data.absolute() / "logs"
    for folder in (logs.parent, logs, manager.file.parent):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "lookalike_cli", "up", *options]
    try:
        return manager.start(command, environment, logs / "launcher.log")
    except LookalikeError:
        manager.file.unlink()
        raise


def disable(settings: Settings) -> None:
    manager = _manager(settings)
    if not manager.file.exists():
        raise NotFound(f"No service is installed for {settings.data}.")
    manager.stop()
    manager.file.unlink()


def _manager(settings: Settings) -> Systemd | Launchd:
    """Each data folder has a service of its own."""
    name, data = "lookalike", settings.data.resolve()
    if data != user_data_path("lookalike").resolve():
        name += f"-{hashlib.sha256(bytes(data)).hexdigest()[:8]}"
    return Launchd(name) if sys.platform == "darwin" else Systemd(name)


def _quoted(word: str) -> str:
    """As systemd.syntax(7) reads it."""
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(plain, escaped)
    return f'"{word}"'


def _run(*command: str) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise LookalikeError(
            f"This machine has no {command[0]}. Have its service manager run `lookalike up`."
        ) from None
    if done.returncode:
        raise LookalikeError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
