"""A query of words alone: what the model makes of them, and where the owner's texts have them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.descriptors import Spec
from lookalike.finding import text_match
from lookalike.finding.text_match import Evidence
from lookalike.mirror.catalog import Catalog, Kind, as_bitmap, as_rows, union
from lookalike.mirror.collection import Mirror
from lookalike.retrieval.feedback import refine
from lookalike.schemas.search import Query
from lookalike.storage.vectors import Vectors
from lookalike.tags import tag_key

_EXAMPLES = 32
_KINDS_OF_EXAMPLE: tuple[Kind, Kind] = ("taught", "rejected")
_SENTENCE = 5  # words. Taking the mean word off helps single words, and not sentences.
_LIKELY_PERCENT = 50
# Spreads. A tag whose pictures mostly fit its name less means something else. It lies above the
# cut for a match, which a ginger cat reaches for "biscuit" by its colour.
_FITTING = 3.0


@dataclass(frozen=True)
class Wording:
    text: str
    sources: frozenset[str]
    spread: float
    usual_cosine: float  # of the query's vector to a picture that has nothing to do with it
    meaninglessness: float
    names: frozenset[str]  # those of its words in which the model finds no meaning
    by_examples: bool  # it is a tag, and its pictures stand in for it


def interpret(
    mirror: Mirror, spec: Spec, query: Query, described: Floats
) -> tuple[Floats, Wording]:
    """The vector to search with, given the model's vector for the query's text."""
    assert query.text and spec.words
    text, sources, catalog = query.text, frozenset(query.text_in), mirror.catalog
    candidates = [it for it in text_match.possible_names(text) if _rows_with(catalog, it, sources)]
    given, denied = (
        _some(union(catalog.postings_covered_by(text, kind) if "tags" in sources else []))
        for kind in _KINDS_OF_EXAMPLE
    )
    bearings, vectors = mirror.descriptors.bearings(spec), Vectors(mirror.collection, spec)
    names = frozenset(
        word
        for word in candidates
        if bearings.meaninglessness(mirror.descriptors.describe_query(spec, word)) > 0.5
    )
    examples, others = (vectors.present(rows)[1].astype(np.float32) for rows in (given, denied))
    vector, meaninglessness = described - bearings.mean_word, bearings.meaninglessness(described)
    # "Biscuit" has a meaning, but not that of the owner's dog. One example may be a mistake.
    misfits = len(examples) > 1 and np.median(examples @ vector) < _FITTING * spec.words.spread
    if by_examples := bool(len(examples) and (meaninglessness > 0.5 or misfits)):
        vector = refine(examples, others, unit=True)
    usual = 0.0
    if not by_examples and len(text.split()) >= _SENTENCE:
        vector, usual = described, float(np.mean(bearings.blanks @ bearings.mean_word))
    spread = spec.words.spread
    return vector, Wording(text, sources, spread, usual, meaninglessness, names, by_examples)


def evidence(catalog: Catalog, wording: Wording) -> Iterator[tuple[Evidence, BitMap]]:
    """The strongest first."""
    text, sources, total = wording.text, wording.sources, len(catalog.browsable)
    words = text_match.telling_words(text)
    found = []
    if "tags" in sources:
        tagged = catalog.with_tag(text)
        comes_first = wording.by_examples or text_match.is_rare(tagged, total)
        found.append((text_match.RARE_TAG if comes_first else text_match.TAG, tagged))
    in_place = BitMap().union(*(_rows_with(catalog, it, sources & {"place"}) for it in words))
    rows_with = {word: _rows_with(catalog, word, sources) for word in words}
    found += text_match.weigh(rows_with, in_place, wording.names.__contains__, total)
    if "tags" in sources:
        suggested = catalog.postings_covered_by(text, "suggested")
        likely = union(it for it in suggested if int(it.detail) >= _LIKELY_PERCENT)
        found.append((text_match.SUGGESTED, likely))
        found.sort(key=lambda pair: -pair[0].alone)
        found.insert(1, (text_match.DENIED, union(catalog.postings(tag_key(text), "rejected"))))
    return ((given, rows) for given, rows in found if rows)


def _rows_with(catalog: Catalog, word: str, sources: frozenset[str]) -> BitMap:
    rows = as_bitmap(catalog.table.rows_with_word(word, sources))
    return rows | catalog.with_word_in_tag(word) if "tags" in sources else rows


def _some(rows: BitMap) -> Rows:
    return as_rows(rows)[:: len(rows) // _EXAMPLES + 1]
