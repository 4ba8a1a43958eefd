"""The usual pipeline: a full Pillow decode, then the unmodified model in fp32 on ONNX Runtime.

It uses all cores and stores nothing. Alone, it reports its speed on some files:

    python -m tests.benchmarks.baseline FILE...
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from PIL import Image, ImageOps

from lookalike.descriptors.semantic import checkpoint
from lookalike.descriptors.semantic.checkpoint import HEADS, LAYERS, PATCH, SIDE, WIDTH, Affine
from lookalike.descriptors.semantic.graph import Graph
from lookalike.descriptors.semantic.words import Vocabulary
from lookalike.descriptors.sessions import onnxruntime  # with its telemetry off


class PlainGraph(Graph):
    """The model step for step as published, left to ONNX Runtime's own optimiser."""

    def __init__(self, weights, tower):
        super().__init__()
        self.tensors = checkpoint.Tensors(weights, tower)

    def linear(self, x, name):
        return self.affine(x, self.tensors.linear(name))

    def norm(self, x, name):
        return self("LayerNormalization", x, *self.tensors.norm(name), epsilon=1e-6)

    def attend(self, q, k, v):
        batched = [self("Unsqueeze", x, [0]) for x in (q, k, v)]
        mixed = self("MultiHeadAttention", *batched, num_heads=HEADS, domain="com.microsoft")
        return self("Squeeze", mixed, [0])

    def add_mlp(self, x, norm, mlp):
        hidden = self("Gelu", self.linear(self.norm(x, norm), f"{mlp}.fc1"), approximate="tanh")
        return self("Add", x, self.linear(hidden, f"{mlp}.fc2"))

    def encode(self, x):
        x = self("Add", x, self.tensors["embeddings.position_embedding.weight"])
        for at in (f"encoder.layers.{index}" for index in range(LAYERS)):
            normal = self.norm(x, f"{at}.layer_norm1")
            mixed = self.attend(*(self.linear(normal, f"{at}.self_attn.{c}_proj") for c in "qkv"))
            x = self("Add", x, self.linear(mixed, f"{at}.self_attn.out_proj"))
            x = self.add_mlp(x, f"{at}.layer_norm2", f"{at}.mlp")
        return x


def vision_graph(weights):
    g = PlainGraph(weights, "vision")
    x = g.input("input", np.float32, [1, 3, SIDE, SIDE])
    kernel = [g.tensors[f"embeddings.patch_embedding.{part}"] for part in ("weight", "bias")]
    x = g("Transpose", g("Reshape", g("Conv", x, *kernel, strides=[PATCH, PATCH]), [WIDTH, -1]))
    x = g.norm(g.encode(x), "post_layernorm")
    matrices = np.split(g.tensors["head.attention.in_proj_weight"], 3)
    biases = np.split(g.tensors["head.attention.in_proj_bias"], 3)
    q, k, v = (Affine(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True))
    x = g.attend(g.affine(g.tensors["head.probe"][0], q), g.affine(x, k), g.affine(x, v))
    return g.model(g.add_mlp(g.linear(x, "head.attention.out_proj"), "head.layernorm", "head.mlp"))


def text_graph(weights):
    g = PlainGraph(weights, "text")
    x = g.encode(g.input("input", np.float32, [checkpoint.TEXT_LENGTH, WIDTH]))
    return g.model(g.linear(g.norm(g("Gather", x, [-1]), "final_layer_norm"), "head"))


class Baseline:
    """Each tower is built on first use, so make one call before timing it."""

    def __init__(self, weights=None, cores=None):
        self._weights = weights or checkpoint.download()
        self._cores = cores or os.cpu_count()
        self._vocabulary = Vocabulary(self._weights)
        self._session = cache(self._open)

    def embed_file(self, path):
        """One picture on all cores -> unit (768,)."""
        return self._run(self._session(vision_graph, self._cores), self._read(path))

    def embed_files(self, paths):
        """Many pictures, one on each core, so that decoding too uses them all -> unit (n, 768)."""
        session = self._session(vision_graph, 1)
        with ThreadPoolExecutor(self._cores) as pool:
            return np.array([*pool.map(lambda path: self._run(session, self._read(path)), paths)])

    def embed_text(self, text):
        """One text, padded to 64 tokens, on all cores -> unit (768,)."""
        return self._run(self._session(text_graph, self._cores), self._vocabulary.embed(text))

    def _open(self, graph, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Left spinning, its threads would slow whatever is timed next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model = graph(self._weights).SerializeToString()
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    @staticmethod
    def _read(path):
        with Image.open(path) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            small = picture.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        return np.asarray(small, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1

    @staticmethod
    def _run(session, values):
        vector = session.run(None, {"input": values})[0][0]
        return vector / np.linalg.norm(vector)


if __name__ == "__main__":
    baseline, files = Baseline(), sys.argv[1:]
    baseline.embed_files(files[:1])
    start = time.perf_counter()
    baseline.embed_files(files)
    print(f"{len(files) / (time.perf_counter() - start):.2f} images/s")
