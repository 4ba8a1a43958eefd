"""Getting the weights and building the graphs, once for each machine."""

from pathlib import Path

from filelock import FileLock

from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic import checkpoint

RECIPE = 1


def folder_of(runtime: Runtime) -> Path:
    return runtime.cache / "semantic" / f"recipe-{RECIPE}"


def prepare(runtime: Runtime) -> None:
    folder = folder_of(runtime)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if (folder / "ready").exists():
            return
        from lookalike.descriptors.semantic import towers

        weights = runtime.weights or checkpoint.download()
        checkpoint.verify(weights)
        for name, build in (("vision", towers.vision), ("text", towers.text)):
            model = build(checkpoint.Tensors(weights, name), True)
            (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
        (folder / "ready").write_text(str(weights.absolute()))
