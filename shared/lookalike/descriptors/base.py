"""What a descriptor is."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors import Spec


@dataclass(frozen=True)
class Runtime:
    """Where and how this process may run a model."""

    cache: Path
    weights: Path | None = None  # a folder that replaces the download from the model hub
    threads: int = 1  # for one call; callers may also make several calls at once
    tell: Callable[[str], None] = logging.getLogger(__name__).info  # of a long wait


class Descriptor(Protocol):
    """Turns a picture into a vector. Safe to call from several threads at once."""

    def describe(self, picture: Image) -> Floats:
        """Upright sRGB pixels of any size -> (width,), finite, and within float16's range."""
        ...


@runtime_checkable
class ReadsText(Protocol):
    """A descriptor that puts words in the same space as pictures."""

    def describe_texts(self, texts: Sequence[str]) -> Floats:
        """-> (len(texts), width)."""
        ...


def mean_text(spec: Spec) -> Floats | None:
    if spec.words is None:
        return None
    mean = np.zeros(spec.width, np.float32)
    for at, value in spec.words.origin:
        mean[at] = value
    return mean
