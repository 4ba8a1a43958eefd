"""Which files have a word in their name, or in their image's title, caption or place."""

import re
import unicodedata
from array import array
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Mask, Rows
from lookalike.finding.values import digest

Source = Literal["name", "title", "caption", "place"]
SOURCES: tuple[Source, ...] = get_args(Source)

# An entry is 64 bits: the word's digest, then the source, then the number of the file.
_FILE_BITS = 27
_SOURCE_BITS = 2
_LOW_BITS = _FILE_BITS + _SOURCE_BITS
_FILE_MASK = np.uint64(2**_FILE_BITS - 1)
_LONGEST_UNSORTED = 32_768

_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660)])
_PLAIN = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, whose words are not set apart by spaces.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
)
_INDIC = "\u0900-\u0963\u0970-\u0dff"  # their vowel signs are not letters to `re`
_WORD = re.compile(rf"([{_UNSPACED}]+)|(\d+|(?:[^\W\d_{_UNSPACED}]|[{_INDIC}])+)")


def words_of(text: str, *, asked: bool = False) -> list[str]:
    """Runs of letters and runs of digits, without case and accents.

    A script without spaces gives each pair of neighbouring characters. A text that is indexed, and
    not `asked`, also gives them one by one, as a single character can be a word.
    """
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    words = []
    for run, word in _WORD.findall(unicodedata.normalize("NFC", folded.translate(_PLAIN))):
        if word:
            words.append(word)
        else:
            words += [run[at : at + 2] for at in range(len(run) - 1)]
            words += run if len(run) == 1 or not asked else ()
    return list(dict.fromkeys(words))


@lru_cache(maxsize=1 << 14)
def _stem_of(word: str) -> int:
    return digest(word) >> _LOW_BITS << _LOW_BITS


@lru_cache(maxsize=1 << 12)  # folders and places come again and again
def _stems(text: str, source: Source) -> tuple[int, ...]:
    return tuple(_stem_of(word) | SOURCES.index(source) << _FILE_BITS for word in words_of(text))


class WordIndex:
    """Sorted runs of entries, each less than half as long as the one before, and a short tail."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []
        self._tail = array("Q")

    def add(self, file: int, source: Source, text: str) -> None:
        self._tail.extend([stem | file for stem in _stems(text, source)])
        if len(self._tail) > _LONGEST_UNSORTED:
            self._sort_tail()

    def files_with(self, word: str, sources: Collection[str]) -> Rows:
        """A file may come more than once."""
        first = np.uint64(_stem_of(word))
        last = first | np.uint64(2**_LOW_BITS - 1)
        tail = np.array(self._tail, np.uint64)
        found = np.concatenate(
            [
                tail[(tail >= first) & (tail <= last)],
                *(it[it.searchsorted(first) : it.searchsorted(last, "right")] for it in self._runs),
            ]
        )
        wanted = np.array([source in sources for source in SOURCES])
        of_source = ((found - first) >> np.uint64(_FILE_BITS)).astype(np.int64)
        files: Rows = (found[wanted.take(of_source)] & _FILE_MASK).astype(np.int64)
        return files

    def compact(self, kept: Mask, renumbered: NDArray[np.int32]) -> None:
        """Keep the entries of the `kept` files. Their new numbers must be in the same order."""
        self._sort_tail()
        for at, run in enumerate(self._runs):
            files = (run & _FILE_MASK).astype(np.int32)
            staying = kept.take(files)
            new_files = renumbered.take(files[staying]).astype(np.uint64)
            self._runs[at] = run[staying] & ~_FILE_MASK | new_files

    def _sort_tail(self) -> None:
        merging, self._tail = [np.array(self._tail, np.uint64)], array("Q")
        while self._runs and len(self._runs[-1]) <= 2 * sum(map(len, merging)):
            merging.append(self._runs.pop())
        run = np.concatenate(merging)
        run.sort()
        self._runs.append(run)
