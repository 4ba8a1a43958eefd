"""Running the built towers."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image
from sentencepiece import SentencePieceProcessor

from lookalike.arrays import Floats
from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic.checkpoint import VOCABULARY, WIDTH, Tensors
from lookalike.descriptors.semantic.preparation import folder_of
from lookalike.errors import LookalikeError


class Semantic:
    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads, self._lock = folder, threads, Lock()
        self._weights = Path((folder / "ready").read_text())
        self._sessions: dict[str, Any] = {}

    def _run(self, tower: str, **feed: Any) -> Floats:
        with self._lock:
            if tower not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = self._threads
                options.add_session_config_entry("session.force_spinning_stop", "1")
                path = self._folder / f"{tower}.onnx"
                self._sessions[tower] = onnxruntime.InferenceSession(path, options)
        vector: Floats = self._sessions[tower].run(None, feed)[0][0]
        return vector / np.linalg.norm(vector)

    def describe(self, picture: Image.Image) -> Floats:
        small = picture.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)
        return self._run("vision", pixels=np.asarray(small))

    def describe_texts(self, texts: Sequence[str]) -> Floats:
        pieces = SentencePieceProcessor(model_file=str(self._weights / VOCABULARY))
        tensors = Tensors(self._weights, "text")
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for index, text in enumerate(texts):
            ids = [*pieces.encode(text.lower())[:63], 1, *[0] * 63][:64]
            rows = [tensors.row("embeddings.token_embedding.weight", i) for i in ids]
            vectors[index] = self._run("text", tokens=np.stack(rows))
        return vectors


def load(runtime: Runtime) -> Semantic:
    if not (folder_of(runtime) / "ready").exists():
        raise LookalikeError(f"The semantic model has not been prepared in {runtime.cache}.")
    return Semantic(folder_of(runtime), runtime.threads)
