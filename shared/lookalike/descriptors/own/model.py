"""Running an own model's towers."""

import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageOps
from PIL.Image import Image, Resampling
from tokenizers import Padding, Tokenizer, Truncation

from lookalike.arrays import Floats
from lookalike.descriptors.own import layout
from lookalike.descriptors.sessions import Lazy, open_session
from lookalike.errors import BadInput

_TYPES = {"float": np.float32, "float16": np.float16, "int32": np.int32, "int64": np.int64}
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tower:
    """A graph whose first output of two dimensions is a batch of vectors."""

    def __init__(self, folder: Path, name: str, threads: int) -> None:
        self._name = name
        self._session = open_session(folder / name, threads)
        self._inputs = {it.name: it.type[len("tensor(") : -1] for it in self._session.get_inputs()}
        if odd := set(self._inputs.values()) - _TYPES.keys():
            raise BadInput(f"The model's {name} takes {odd.pop()}, not {', '.join(_TYPES)}.")

    def __call__(self, values: ArrayLike, mask: ArrayLike = ()) -> Floats:
        """One input, with no batch dimension -> a unit vector."""
        extras = {"attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
        feed: dict[str, np.ndarray] = {
            name: np.array([extras.get(name, values)], _TYPES[kind])
            for name, kind in self._inputs.items()
        }
        outputs = self._session.run(None, feed)
        vector = next((it[0] for it in outputs if it.ndim == 2 and len(it) == 1), None)
        if vector is None:
            shapes = ", ".join(str(it.shape) for it in outputs)
            raise BadInput(f"The model's {self._name} must give (1, width), and gives {shapes}.")
        if not np.isfinite(vector).all():
            raise BadInput(f"The model's {self._name} gives a NaN or an infinity.")
        direction = vector.astype(np.float64) if vector.any() else np.ones(len(vector))
        return np.asarray(direction / np.linalg.norm(direction), np.float32)


class Pictures:
    """A model with no text tower. Its graph loads when first needed."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.preprocessing = layout.read(folder, layout.PREPROCESSING, layout.Preprocessing)
        self._vision = Lazy(lambda: Tower(folder, layout.VISION, threads))

    def describe(self, picture: Image) -> Floats:
        how = self.preprocessing
        size, method = how.width_and_height, Resampling[how.interpolation.upper()]
        picture = picture.convert("RGB")
        if how.resize_mode == "squash":
            picture = picture.resize(size, method)
        elif how.resize_mode == "shortest":
            picture = ImageOps.fit(picture, size, method)
        else:
            # A picture so narrow that a side would shrink to nothing is first made wider.
            least = max(picture.size) // min(size) + 1
            picture = picture.resize((max(picture.width, least), max(picture.height, least)))
            picture = ImageOps.pad(picture, size, method, (how.fill_color,) * 3)
        return self._vision()(((np.asarray(picture) / 255 - how.mean) / how.std).transpose(2, 0, 1))


class PicturesAndTexts(Pictures):
    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._text = Lazy(lambda: Tower(folder, layout.TEXT, threads))
        self._reader = Lazy(lambda: Reader(folder))

    def describe_texts(self, texts: Sequence[str]) -> Floats:
        return np.array([self._text()(*self._reader().tokens(text)) for text in texts], np.float32)


class Reader:
    def __init__(self, folder: Path) -> None:
        settings = layout.read(folder, layout.SETTINGS, layout.Settings).text_cfg
        cleaning = settings.tokenizer_kwargs and settings.tokenizer_kwargs.clean
        self._is_canonical = cleaning == "canonicalize"
        pad = layout.read(folder, layout.TOKENIZER_SETTINGS, layout.TokenizerSettings).pad_token
        pad = pad if isinstance(pad, str) else pad.content
        self._tokenizer = Tokenizer.from_file(folder / layout.TOKENIZER).compile()
        if (pad_id := self._tokenizer.token_to_id(pad)) is None:
            raise BadInput(f"The model's {layout.TOKENIZER} lacks its pad token, {pad[:80]!r}.")
        self._padding = Padding(pad_id=pad_id, pad_token=pad, length=settings.context_length)
        self._truncation = Truncation(settings.context_length)

    def tokens(self, text: str) -> tuple[list[int], list[int]]:
        """The ids, and which of them are not padding. A typed end mark is plain text."""
        if self._is_canonical:
            text = text.replace("_", " ").translate(_NO_PUNCTUATION).lower()
        found = self._tokenizer.encode(
            " ".join(text.encode(errors="replace").decode().split()),
            encode_special_tokens=True,
            padding=self._padding,
            truncation=self._truncation,
        )
        return found.ids, found.attention_mask


def load(folder: Path, threads: int) -> Pictures:
    return (PicturesAndTexts if (folder / layout.TEXT).exists() else Pictures)(folder, threads)
