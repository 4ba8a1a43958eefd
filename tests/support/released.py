"""The last release, taken from the repository's history, to write data and to act as a program."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.support.stack import Stack

COMMIT = "bb1da73"  # stored format 1, and backup format 1
ROOT = Path(__file__).parents[2]


def unpack(folder):
    """Returns the environment in which Python imports the release, and not this checkout."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return {"PYTHONPATH": os.pathsep.join(str(folder / it) for it in ("shared", "services", "."))}


class ReleasedStack(Stack):
    """`cli` and `run` use the release too. `client` does not, so use `http`."""

    def __init__(self, data, release, *arguments, **settings):
        super().__init__(data, *arguments, environment=release, **settings)

    def run(self, program, *arguments):
        command = [sys.executable, "-P", "-c", program, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout
