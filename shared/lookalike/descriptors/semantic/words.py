"""From text to the text tower's input."""

from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from lookalike.arrays import Floats
from lookalike.descriptors.semantic.checkpoint import TEXT_LENGTH, VOCABULARY, Tensors


class Vocabulary:
    """The tokeniser and the token table, which stays memory-mapped."""

    def __init__(self, weights: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(weights / VOCABULARY))
        self._tensors = Tensors(weights, "text")

    def ids(self, text: str) -> list[int]:
        """64 ids: the text's start, an end mark and padding. A typed `<eos>` is plain text."""
        pieces = self._pieces.encode(text.lower().encode(errors="replace"))[: TEXT_LENGTH - 1]
        padding = [self._pieces.pad_id()] * (TEXT_LENGTH - 1 - len(pieces))
        return [*pieces, self._pieces.eos_id(), *padding]

    def embed(self, text: str) -> Floats:
        """-> (64, width)."""
        ids = self.ids(text)
        rows = {i: self._tensors.row("embeddings.token_embedding.weight", i) for i in set(ids)}
        return np.stack([rows[i] for i in ids])
