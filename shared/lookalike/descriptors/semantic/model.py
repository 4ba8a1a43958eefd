"""Running the built towers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image, Resampling

from lookalike.arrays import Floats, Pixels
from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic.build import Build, folder_of
from lookalike.descriptors.semantic.checkpoint import SIDE, WIDTH
from lookalike.descriptors.semantic.words import Vocabulary
from lookalike.descriptors.sessions import Lazy, open_session
from lookalike.errors import LookalikeError


class Tower:
    """A graph that takes one input a call, so that no vector depends on another."""

    def __init__(self, graph: Path, threads: int) -> None:
        self._session = open_session(graph, threads)

    def __call__(self, values: Floats | Pixels) -> Floats:
        vector: Floats = self._session.run(None, {"input": values})[0][0]
        return vector / np.linalg.norm(vector)


class Semantic:
    """Pictures and texts as unit vectors in one space. Each tower loads when first needed."""

    def __init__(self, weights: Path, vision: Path, text: Path, threads: int) -> None:
        self._vision = Lazy(lambda: Tower(vision, threads))
        self._text = Lazy(lambda: Tower(text, threads))
        self._vocabulary = Lazy(lambda: Vocabulary(weights))

    def describe(self, picture: Image) -> Floats:
        return self._vision()(squash(picture))

    def describe_texts(self, texts: Sequence[str]) -> Floats:
        vectors = [self._text()(self._vocabulary().embed(text)) for text in texts]
        return np.array(vectors, np.float32).reshape(len(texts), WIDTH)


def squash(picture: Image) -> Pixels:
    """The whole picture in the model's square, as it was trained."""
    coloured = picture if picture.mode == "RGB" else picture.convert("RGB")
    return np.asarray(coloured.resize((SIDE, SIDE), Resampling.BILINEAR))


def load(runtime: Runtime) -> Semantic:
    """Open what `prepare` built. It never downloads or builds."""
    build = Build.find(runtime)
    if build is None:
        raise LookalikeError(
            f"The semantic model is not prepared for this machine in {runtime.cache}, or its "
            "files have changed. Start Lookalike again to prepare it."
        )
    vision, text = (folder_of(runtime) / build.graphs[name] for name in ("vision", "text"))
    return Semantic(Path(build.weights), vision, text, runtime.threads)
