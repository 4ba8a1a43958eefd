"""Installs programs from conda-forge into the user's cache."""

import asyncio
import hashlib
import sys
from pathlib import Path

from filelock import FileLock

from lookalike.errors import Unavailable

SERVERS = ("redis-server >=8.8,<9", "minio-server 2025.01.20.*")
EXIFTOOL = ("exiftool >=13.25,<14",)


def install(cache: Path, packages: tuple[str, ...] = SERVERS) -> Path:
    """Returns the folder of their programs. Once they are there, this needs no network."""
    prefix = cache / "programs" / hashlib.sha256(repr(packages).encode()).hexdigest()[:12]
    if (prefix / "installed").exists():  # a container's cache may be read-only
        return prefix / "bin"
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "installed").exists():
            names = " and ".join(package.split()[0] for package in packages)
            print(f"Installing {names} from conda-forge...", file=sys.stderr)
            try:
                asyncio.run(_install(packages, prefix, cache / "conda"))
            except Exception as error:  # rattler's errors share no base class
                raise Unavailable(f"Could not install {names} from conda-forge: {error}") from error
            (prefix / "installed").touch()
    return prefix / "bin"


async def _install(packages: tuple[str, ...], prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages")
