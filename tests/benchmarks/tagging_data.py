"""Labelled sets for the tagging benchmarks, with their vectors kept in a cache folder."""

import csv
from functools import cache

import numpy as np
import platformdirs

from lookalike.descriptors import SPECS, semantic
from lookalike.descriptors.base import Runtime
from lookalike.imaging.picture import decode


def read_labels(folder):
    with (folder / "labels.csv").open(newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    return [row | {"tags": [tag for tag in row["tags"].split(";") if tag]} for row in rows]


@cache
def descriptor(name):
    runtime = Runtime(cache=platformdirs.user_cache_path("lookalike"))
    if SPECS[name].reads_text:
        semantic.prepare(runtime)
    return SPECS[name].load(runtime)


def vectors_of(folder, name, kept, files):
    """One vector for each of these files of the folder's images."""
    path = kept / f"{folder.name}.{SPECS[name].identity}.npz"
    known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
    if new := [file for file in files if file not in known]:
        for file in new:
            with (folder / "images" / file).open("rb") as source:
                known[file] = descriptor(name).describe(decode(source).pixels)
        kept.mkdir(parents=True, exist_ok=True)
        np.savez(path, list(known), list(known.values()))
    return np.array([known[file] for file in files], np.float32)


def embedder(kept):
    """`describe_texts`, with each text embedded once."""
    path = kept / f"texts.{SPECS['semantic'].identity}.npz"
    known = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}

    def embed(texts):
        if new := sorted(set(texts) - known.keys()):
            known.update(zip(new, descriptor("semantic").describe_texts(new), strict=True))
            np.savez(path, list(known), list(known.values()))
        return np.array([known[text] for text in texts], np.float32)

    return embed
