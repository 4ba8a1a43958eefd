"""The `semantic` descriptor: SigLIP 2 on ONNX Runtime. See docs/methods/model.md."""

import os

# Both libraries report to their makers unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from lookalike.descriptors.semantic.model import Semantic, load
from lookalike.descriptors.semantic.preparation import prepare

__all__ = ["Semantic", "load", "prepare"]
