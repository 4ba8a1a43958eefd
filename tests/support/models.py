"""A tiny model in the layout of an own model. It knows three colours, in pictures and in words."""

import json

import numpy as np
from onnx import numpy_helper, parser, save

from lookalike.descriptors.own import layout

WORDS = {
    "[PAD]": (0.01, 0.02, 0.04),
    "[UNK]": (-1, -1, -1),
    "red": (2, -1, -1),
    "green": (-1, 2, -1),
}
WORDS["blue"] = (-1, -1, 2)
WORDS["sky"] = (-2, 1, 3)
HEADER = '<ir_version: 10, opset_import: ["": 13]>'
MEAN_COLOUR = "colour = ReduceMean <axes = [2, 3], keepdims = 0> (image)"


def write_graph(path, text, **constants):
    model = parser.parse_model(HEADER + text)
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(value), name))
    path.parent.mkdir(parents=True, exist_ok=True)
    save(model, path)


def axes(width, seed):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(width, 3)))[0].T


def write_vision(folder, body=f"{MEAN_COLOUR} vector = MatMul(colour, axes)", width=12, seed=0):
    graph = f"tower (float[1, 3, 32, 32] image) => (float[1, n] vector) {{ {body} }}"
    write_graph(folder / layout.VISION, graph, axes=axes(width, seed))


def write_text(folder, width=12, seed=0, sign=1):
    graph = """tower (int32[1, 16] text) => (float[1, n] vector) {
        rows = Gather(table, text)
        vector = ReduceMean <axes = [1], keepdims = 0> (rows)
    }"""
    table = sign * np.array([*WORDS.values()]) @ axes(width, seed)
    write_graph(folder / layout.TEXT, graph, table=table)


def write_model(folder, *, text=True, width=12, seed=0, **preprocessing):
    write_vision(folder, width=width, seed=seed)
    files = {layout.PREPROCESSING: {"size": 32, "mean": [0.4] * 3, "std": [0.25] * 3}}
    files[layout.PREPROCESSING] |= preprocessing
    if text:
        write_text(folder, width, seed)
        vocabulary = {word: number for number, word in enumerate(WORDS)}
        files[layout.TOKENIZER] = {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "Whitespace"},
            "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
        }
        files[layout.TOKENIZER_SETTINGS] = {"pad_token": "[PAD]"}
        cleaning = {"clean": "canonicalize"}
        files[layout.SETTINGS] = {"text_cfg": {"context_length": 16, "tokenizer_kwargs": cleaning}}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder
