"""From a data set's files to vectors, by the decoder and descriptors that the extractor uses."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched
from pathlib import Path

import numpy as np
from PIL.Image import Image

from lookalike import imaging
from lookalike.arrays import Floats
from lookalike.descriptors import Spec
from lookalike.descriptors.base import ReadsText, Runtime
from lookalike.descriptors.own import model
from lookalike.errors import BadInput, TooLarge
from lookalike.evaluation.cache import VectorFile
from lookalike.evaluation.dataset import Dataset, Item
from lookalike.files.folders import problem
from lookalike.files.walking import as_text
from lookalike.retrieval.distances import Halves

Progress = Callable[[int, int], None]  # finished, total


@dataclass(frozen=True)
class Variant:
    """A descriptor as the service runs it, or as its paper prints it."""

    descriptor: str
    printed: bool
    identity: str
    describe: Callable[[Image], Floats]
    describe_texts: Callable[[Sequence[str]], Floats] | None = None
    spec: Spec | None = None  # None: as printed


def load_variants(spec: Spec, runtime: Runtime, folder: Path | None = None) -> list[Variant]:
    """A descriptor, and its printed form if its module has one. `folder` holds an own model."""
    spec.prepare(runtime)
    loaded = model.load(folder, runtime.threads) if folder else spec.load(runtime)
    texts = loaded.describe_texts if isinstance(loaded, ReadsText) else None
    variants = [Variant(spec.name, False, spec.identity, loaded.describe, texts, spec)]
    if hasattr(spec.code, "printed"):
        variants.append(Variant(spec.name, True, f"{spec.identity}/printed", spec.code.printed))
    return variants


def describe_images(
    dataset: Dataset,
    variants: Sequence[Variant],
    stored: VectorFile,
    threads: int,
    progress: Progress,
) -> tuple[Dataset, list[Halves]]:
    """-> the images that could be read, and an (images, width) array for each variant.

    Files with the same bytes become one image with all their tags, as in the service. Otherwise
    a query would be rewarded for finding itself.
    """
    items: dict[str, Item] = {}
    problems = list(dataset.problems)
    columns = [bytearray() for _ in variants]
    describe = partial(_describe, variants=variants, stored=stored)
    finished = 0
    with ThreadPoolExecutor(threads) as pool:
        for batch in batched(dataset.items, 64 * threads):
            for item, outcome in zip(batch, pool.map(describe, batch), strict=True):
                finished += 1
                progress(finished, len(dataset.items))
                if isinstance(outcome, str):
                    problems.append(outcome)
                    continue
                digest, vectors = outcome
                if first := items.get(digest):
                    problems.append(f"{as_text(item.path)}: same file as {as_text(first.path)}")
                    items[digest] = _merged(first, item)
                    continue
                items[digest] = item
                for column, vector in zip(columns, vectors, strict=True):
                    column += vector.tobytes()
    if not items:
        raise BadInput(f"None of the images could be read. {problems[-1]}")
    arrays = [np.frombuffer(column, np.float16).reshape(len(items), -1) for column in columns]
    return replace(dataset, items=list(items.values()), problems=problems), arrays


def cached_texts(variant: Variant, stored: VectorFile) -> Callable[[Sequence[str]], Floats] | None:
    """The variant's text side, if it has one."""
    if not (describe := variant.describe_texts):
        return None

    def one(text: str) -> Halves:
        digest = hashlib.sha256(text.encode()).hexdigest()
        return stored.get(digest, f"{variant.identity}/text", lambda: describe([text])[0])

    return lambda texts: np.array([one(text) for text in texts], np.float32)


def _describe(
    item: Item, variants: Sequence[Variant], stored: VectorFile
) -> tuple[str, list[Halves]] | str:
    """The file's digest and vectors, or what is wrong with it."""
    try:
        with item.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            side = max([Spec.side, *(it.spec.side for it in variants if it.spec)])
            pixels = cache(lambda: imaging.decode(file, side).pixels)

            def vector(variant: Variant) -> Halves:
                return stored.get(digest, variant.identity, lambda: variant.describe(pixels()))

            return digest, [vector(variant) for variant in variants]
    except (OSError, BadInput, TooLarge) as error:
        return problem(item.path, error)


def _merged(first: Item, second: Item) -> Item:
    tags = list(dict.fromkeys([*first.tags, *second.tags]))
    captions = list(dict.fromkeys([*first.captions, *second.captions]))
    return Item(first.path, tags, captions, first.is_test and second.is_test)
