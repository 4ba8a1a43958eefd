"""Getting the weights and building the graphs, once for each kind of machine."""

import logging
import os
from pathlib import Path

import numpy as np
from filelock import FileLock

from lookalike.arrays import Floats, Pixels
from lookalike.descriptors import known
from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic import checkpoint
from lookalike.descriptors.semantic.build import Build, folder_of, record_of, stamps_of
from lookalike.descriptors.semantic.model import Tower
from lookalike.descriptors.semantic.words import Vocabulary
from lookalike.descriptors.sessions import device
from lookalike.errors import LookalikeError

log = logging.getLogger(__name__)

KNOWN_VECTORS = Path(__file__).with_name("known.npz")  # from the reference implementation
# A sound graph comes this near. The picture's allows for token merging.
_LEAST_COSINE = {"vision": 0.97, "text": 0.99}


def prepare(runtime: Runtime) -> None:
    """Make `load` possible. Several processes may call it at once; once done, it costs nothing."""
    if Build.find(runtime):
        return
    folder = folder_of(runtime)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not Build.find(runtime):
                runtime.tell("Preparing the model, once. The first time, this downloads 1.5 GB...")
                _write(record_of(runtime), _build(runtime).to_json().encode())
    except OSError as error:
        raise LookalikeError(f"Could not build the semantic model in {folder}: {error}") from error


def _build(runtime: Runtime) -> Build:
    weights = (runtime.weights or checkpoint.download()).absolute()
    checkpoint.verify(weights)
    probes: dict[str, Floats | Pixels] = {
        "vision": known.pixels(),
        "text": Vocabulary(weights).embed(known.TEXT),
    }
    graphs = {name: _sound_graph(runtime, weights, name, probe) for name, probe in probes.items()}
    return Build(str(weights), stamps_of(weights), graphs)


def _sound_graph(runtime: Runtime, weights: Path, tower: str, probe: Floats | Pixels) -> str:
    """The name of the quickest graph that gives the known vector on this machine."""
    from lookalike.descriptors.semantic import towers  # onnx and SciPy are slow to import

    write_tower = {"vision": towers.vision, "text": towers.text}[tower]
    with np.load(KNOWN_VECTORS) as vectors:
        expected = vectors[tower]
    on_gpu = device() == "gpu"  # which lacks the int8 operators
    for precision in ("fp32",) if on_gpu else ("int8", "fp32"):
        path = folder_of(runtime) / f"{tower}-{precision}.onnx"
        _write(path, write_tower(weights, precision == "int8").SerializeToString())
        cosine = float(Tower(path, runtime.threads)(probe) @ expected)
        if cosine >= _LEAST_COSINE[tower]:
            return path.name
        log.warning("The %s %s model failed its self-check: cosine %.3f", precision, tower, cosine)
    raise LookalikeError(
        f"The semantic model's {tower} tower gives wrong vectors on this machine, even in full "
        f"precision (cosine {cosine:.3f} to a known one). Try another release of onnxruntime."
    )


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, even across a power cut. The caller holds the folder's lock."""
    partial = path.with_name("partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
