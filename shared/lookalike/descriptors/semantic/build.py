"""The record of what has been built, for one recipe on one kind of machine."""

import hashlib
import json
import platform
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from lookalike.descriptors import SPECS
from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic import checkpoint
from lookalike.descriptors.sessions import device, onnxruntime

RECIPE = 4  # raise it whenever the graphs change


def folder_of(runtime: Runtime) -> Path:
    return runtime.cache / "semantic" / f"recipe-{RECIPE}-{SPECS['semantic'].version}"


def record_of(runtime: Runtime) -> Path:
    """Machines may share a cache, but a self-check speaks only for the kind that ran it."""
    machine = (
        platform.machine(),
        np.show_config(mode="dicts")["SIMD Extensions"],
        onnxruntime.__version__,
        device(),
        runtime.weights and str(runtime.weights.absolute()),
    )
    return folder_of(runtime) / f"{hashlib.sha256(repr(machine).encode()).hexdigest()[:16]}.json"


def stamps_of(weights: Path) -> list[list[int]]:
    """Enough to notice that verified files have since changed, without hashing them again."""
    found = [(weights / name).stat() for name in checkpoint.SHA256]
    return [[each.st_size, each.st_mtime_ns] for each in found]


@dataclass(frozen=True)
class Build:
    """Verified weights, and the file name of each tower's graph that passed its self-check."""

    weights: str
    stamps: list[list[int]]
    graphs: dict[str, str]

    @staticmethod
    def find(runtime: Runtime) -> Build | None:
        """The build for this machine, if all of it is still in place."""
        try:
            build = Build(**json.loads(record_of(runtime).read_text()))
            unchanged = stamps_of(Path(build.weights)) == build.stamps
        except FileNotFoundError, json.JSONDecodeError:
            return None
        whole = all((folder_of(runtime) / name).exists() for name in build.graphs.values())
        return build if unchanged and whole else None

    def to_json(self) -> str:
        return json.dumps(asdict(self))
