"""The service managers are stand-ins that note what they are asked."""

import plistlib
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from lookalike_cli.main import main

ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def home(tmp_path, monkeypatch):
    for program in ("systemctl", "loginctl", "launchctl"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho {program} "$@" >> "$HOME/calls"\n')
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LOOKALIKE_DATA", 'my "100%" data')
    monkeypatch.setenv("LOOKALIKE_THREADS", "3")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def autostart(*arguments):
    return CliRunner().invoke(main, ["autostart", *arguments])


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_systemd_gets_a_unit_with_todays_settings(home):
    assert "starts with the machine" in autostart("on", "--port", "9000").output
    [unit] = home.glob("config/systemd/user/*")
    values = {}
    for line in unit.read_text().splitlines():
        name, _, value = line.partition("=")
        values.setdefault(name, []).extend(shlex.split(value.replace("%%", "%")))
    assert {f'LOOKALIKE_DATA={home}/my "100%" data', "LOOKALIKE_THREADS=3"} < {
        *values["Environment"]
    }
    assert "--port=9000" in values["ExecStart"]
    subprocess.run([*values["ExecStart"], "--help"], check=True, capture_output=True)
    assert unit.stat().st_mode & 0o077 == 0
    if ANALYZE:
        verified = subprocess.run([ANALYZE, "verify", unit], capture_output=True, text=True)
        assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr

    assert autostart("off").exit_code == 0
    assert (home / "calls").read_text().replace(unit.name, "UNIT").splitlines() == [
        "systemctl --user daemon-reload",
        "systemctl --user enable UNIT",
        "systemctl --user restart UNIT",
        "loginctl enable-linger",
        "systemctl --user disable --now UNIT",
    ]
    assert "No service is installed" in autostart("off").output


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_what_systemd_refuses_is_explained(home):
    (home / "loginctl").write_text("#!/bin/sh\nexit 1\n")
    assert "sudo loginctl enable-linger" in autostart("on").output
    (home / "systemctl").unlink()
    assert "has no systemctl" in autostart("on").output
    assert list(home.glob("config/systemd/user/*")) == []


def test_launchd_gets_a_job(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "when you log in" in autostart("on").output
    [file] = home.glob("Library/LaunchAgents/*.plist")
    job = plistlib.loads(file.read_bytes())
    assert job["EnvironmentVariables"]["LOOKALIKE_DATA"] == f'{home}/my "100%" data'
    assert (job["Label"], job["RunAtLoad"]) == (file.stem, True)
    assert "bootstrap" in (home / "calls").read_text().splitlines()[-1]
    autostart("off")
    assert not file.exists()
