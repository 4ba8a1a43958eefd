"""What it says about a picture that the owner's own texts for it have the query's words."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from pyroaring import BitMap

from lookalike.finding.word_index import words_of

# Words that only join others. Such a word can be rare in a library that has few captions.
_JOINING = frozenset(
    words_of("""a an the of in on at to by for from with and or is are was my our his her their its
    it this that some as into near over under through while photo photos picture pictures image
    images der die das ein eine und im am mit von le la les un une des du de et en au aux avec dans
    el los las una y con del il di e da do um uma het een van og och med på i""")
)
_MOST_WORDS = 24
_SHORT_QUERY = 3  # words; in a longer one, only a capital letter marks a name
_RARE_COUNT, _RARE_SHARE = 20, 0.01


@dataclass(frozen=True)
class Evidence:
    """Texts either settle the matter by themselves, or add weight to what the picture shows."""

    alone: float = -math.inf  # the log-odds that they suffice
    weight: float = 0

    def log_odds(self, of_picture: float) -> float:
        """A noisy or: with odds a for the texts and p for the picture, a + p + a p."""
        weighed = of_picture + self.weight
        return float(np.logaddexp.reduce([self.alone, weighed, self.alone + weighed]))


NONE = Evidence()
RARE_MATCH = Evidence(alone=12)  # before any match by content, and after a rare tag
RARE_TAG = Evidence(alone=24)
TAG = Evidence(alone=3)
COMMON_MATCH = Evidence(alone=0.4, weight=1.5)  # a folder "Beach trip" also holds its dinners
SUGGESTED = Evidence(alone=0.4)
NAME = Evidence(weight=3)
PART = Evidence(weight=1)
DENIED = Evidence(weight=-20)


def telling_words(text: str) -> list[str]:
    words = words_of(text, asked=True)
    return ([word for word in words if word not in _JOINING] or words)[:_MOST_WORDS]


def possible_names(text: str) -> list[str]:
    """The words that may name somebody or something, if the model finds no meaning in them."""
    words = telling_words(text)
    if len(words) > _SHORT_QUERY:
        words = telling_words(" ".join(it for it in re.findall(r"\w+", text)[1:] if it.istitle()))
    return [word for word in words if len(word) >= (4 if word.isdigit() else 3)]


def is_rare(rows: BitMap, total: int) -> bool:
    return len(rows) <= max(_RARE_COUNT, _RARE_SHARE * total)


def weigh(
    rows_with: Mapping[str, BitMap], in_place: BitMap, is_name: Callable[[str], bool], total: int
) -> Iterator[tuple[Evidence, BitMap]]:
    """The strongest evidence first. A row may come again with weaker evidence.

    `rows_with` has each of the query's telling words, `in_place` the rows whose place has one of
    them, and `total` is the size of the collection.
    """
    found = {word: rows for word, rows in rows_with.items() if rows}
    if not found:
        return
    whole = BitMap.intersection(*rows_with.values())
    names = [rows for word, rows in found.items() if is_name(word)]
    named = BitMap.intersection(*names) if names else BitMap()
    yield RARE_MATCH if is_rare(whole, total) else COMMON_MATCH, whole
    if len(rows_with) > 1:
        # After those with all the words, if there are any.
        yield Evidence(alone=RARE_MATCH.alone - 4) if is_rare(named, total) else NAME, named
        yield PART, in_place | _with_at_least(math.ceil(len(rows_with) / 2), list(found.values()))


def _with_at_least(count: int, sets: list[BitMap]) -> BitMap:
    at_least = [BitMap() for _ in range(count)]  # at_least[n] are in more than n of the sets
    for rows in sets:
        for n in reversed(range(count)):
            at_least[n] |= at_least[n - 1] & rows if n else rows
    return at_least[-1]
