"""The `semantic` descriptor: SigLIP 2 on ONNX Runtime. See docs/methods/model.md."""

from lookalike.descriptors.semantic.model import Semantic, load
from lookalike.descriptors.semantic.preparation import prepare

__all__ = ["Semantic", "load", "prepare"]
