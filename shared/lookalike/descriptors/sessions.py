"""ONNX Runtime as every model here uses it: silent to its makers, and on the best device."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Literal

# Both libraries report to their makers unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["Lazy", "device", "onnxruntime", "open_session"]


_CUDA = "CUDAExecutionProvider"
_PROVIDERS = {"gpu": [_CUDA, "CPUExecutionProvider"], "cpu": ["CPUExecutionProvider"]}


@cache
def device() -> Literal["cpu", "gpu"]:
    """A GPU build of the runtime lists CUDA even where it cannot load it, so it is tried."""
    if _CUDA not in onnxruntime.get_available_providers():
        return "cpu"
    from onnx import parser  # slow to import

    onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
    trial = parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> trial (float[1] x) => (float[1] y) {y = Neg(x)}'
    )
    session = onnxruntime.InferenceSession(trial.SerializeToString(), None, _PROVIDERS["gpu"])
    return "gpu" if _CUDA in session.get_providers() else "cpu"


def open_session(graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads spin between the steps of a run, which is quicker than waking, but not after it.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, _PROVIDERS[device()])


class Lazy[T]:
    """Made on first use, and once however many threads ask."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock = make, Lock()
        self._made: T | None = None

    def __call__(self) -> T:
        with self._lock:
            if self._made is None:
                self._made = self._make()
            return self._made
