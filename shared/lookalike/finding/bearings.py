"""What is measured once about a descriptor, from texts and drawn pictures, to judge queries by."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, ReadsText

_BLANKS = 24
_SAVED_BLANKS = 12
_RIDGE = 0.3  # in units of a centred text's mean squared length


def _lines(name: str) -> list[str]:
    return (files(__package__) / "texts" / name).read_text(encoding="utf-8").splitlines()


SUBJECTS = _lines("subjects.txt")  # what pictures commonly show
_MEANINGFUL = _lines("meaningful.txt")  # other kinds of word, phrases, and other languages
_MEANINGLESS = _lines("meaningless.txt")  # names, codes and gibberish


def blank_pictures(count: int, seed: int) -> Iterator[Image.Image]:
    """A lens cap, the inside of a pocket, an empty scan: flat or shaded, with or without noise."""
    chance = np.random.default_rng(seed)
    for at in range(count):
        level = [0, 255, 12, 240, 128, 35][at % 6]
        tint = chance.normal(0, chance.choice([0, 4, 25]), 3)
        shade = np.linspace(-1, 1, 320)[None, :, None] * chance.choice([0, 0, 10, 30])
        noise = chance.normal(0, chance.choice([0, 1.5, 5]), (240, 320, 3))
        yield Image.fromarray(np.clip(level + tint + shade + noise, 0, 255).astype(np.uint8))


def _through_jpeg(picture: Image.Image) -> Image.Image:
    """A model sees the blocks and bands that compression leaves in a flat picture."""
    picture.save(file := io.BytesIO(), "JPEG", quality=70)
    return Image.open(file).convert("RGB")


@dataclass(frozen=True)
class Bearings:
    """All but `blanks` are empty for a descriptor without a text side."""

    blanks: Floats  # (n, width): blank pictures
    mean_word: Floats  # (width,): of `SUBJECTS`
    subjects: Floats  # (len(SUBJECTS), width), each less the mean word
    nonsense: Floats  # (width + 1,): a ridge regression that gives 1 for a meaningless text

    @classmethod
    def measure(cls, descriptor: Descriptor) -> Bearings:
        drawn = list(blank_pictures(_BLANKS, seed=0))
        saved = map(_through_jpeg, drawn[-_SAVED_BLANKS:])
        blanks = np.stack([descriptor.describe(picture) for picture in (*drawn, *saved)])
        if not isinstance(descriptor, ReadsText):
            return cls(blanks, *np.zeros((3, 0), np.float32))
        texts = descriptor.describe_texts([*SUBJECTS, *_MEANINGFUL, *_MEANINGLESS])
        mean_word = texts[: len(SUBJECTS)].mean(axis=0)
        centred = np.column_stack([texts - mean_word, np.ones(len(texts), np.float32)])
        is_meaningless = np.arange(len(texts)) >= len(texts) - len(_MEANINGLESS)
        ridge = _RIDGE * np.square(centred[:, :-1]).sum(axis=1).mean() * np.eye(len(texts))
        nonsense = centred.T @ np.linalg.solve(centred @ centred.T + ridge, is_meaningless)
        return cls(blanks, mean_word, centred[: len(SUBJECTS), :-1], nonsense.astype(np.float32))

    @classmethod
    def kept_in(cls, cache: Path, identity: str, descriptor: Descriptor) -> Bearings:
        """Measuring a model takes some seconds, so it is done once for each machine."""
        recipe = repr(
            [identity, _BLANKS, _SAVED_BLANKS, _RIDGE, SUBJECTS, _MEANINGFUL, _MEANINGLESS]
        )
        path = cache / "bearings" / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.npz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    partial = path.with_suffix(".partial.npz")
                    np.savez(partial, **vars(cls.measure(descriptor)))
                    partial.replace(path)
        with np.load(path) as arrays:
            return cls(**arrays)

    def meaninglessness(self, text: Floats) -> float:
        """From 0, for the vector of a text that says what a picture shows, to 1 for gibberish."""
        estimate = (text - self.mean_word) @ self.nonsense[:-1] + self.nonsense[-1]
        return float(np.clip((estimate - 0.35) / 0.25, 0, 1))
