"""The programs that tests and lint need: the machine's own, or else installed on first use.

`python -m tests.support.tools NAME...` installs them, and prints their paths.
"""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache

from lookalike.programs import install
from lookalike.settings import Settings

# For Chromium, which would otherwise call its maker.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@cache
def chromium():
    """conda-forge has none, so root on Debian gets Debian's, and anyone else Playwright's."""
    if found := os.environ.get("LOOKALIKE_TEST_BROWSER") or shutil.which("chromium"):
        return found
    is_root = os.geteuid() == 0
    if is_root and sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian":
        _run("apt-get", "update", "-qq")
        _run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium")
        return shutil.which("chromium")
    libraries = ["--with-deps"] if is_root else []
    _run(sys.executable, "-m", "playwright", "install", *libraries, "chromium")
    return None  # as an `executable_path`, this means Playwright's


@cache
def firefox():
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if found := os.environ.get("LOOKALIKE_TEST_FIREFOX") or found:
        return found
    libraries = ("gtk3", "alsa-lib", "dbus") if sys.platform == "linux" else ()
    programs = install(Settings().cache, ("firefox", *libraries))
    if not libraries:
        return str(programs / "firefox")
    # Mozilla's build seeks the system's libraries, and Marionette the files beside the program.
    starter = programs / "FirefoxApp/firefox-with-libraries"
    starter.write_text(
        '#!/bin/sh\nhere=$(dirname "$0")\n'
        'LD_LIBRARY_PATH="$here/../../lib" exec "$here/firefox" "$@"\n'
    )
    starter.chmod(0o755)
    return str(starter)


def npm():
    """Node.js is in the same folder."""
    return shutil.which("npm") or str(install(Settings().cache, ("nodejs >=26",)) / "npm")


def _run(*command):
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(command, env=quiet, stdout=sys.stderr, check=True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print({"chromium": chromium, "firefox": firefox, "npm": npm}[name]() or name)
