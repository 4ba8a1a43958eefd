"""Which images have which tags and suggestions, and the table of their facts and files."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Mask, Rows
from lookalike.files.keyword_lists import Keyword
from lookalike.finding.table import Table
from lookalike.finding.word_index import words_of
from lookalike.records import ImageRecord
from lookalike.retrieval.growing import with_room
from lookalike.tagging.circumstances import Circumstances
from lookalike.tagging.hierarchy import implied, lineage
from lookalike.tags import covering_keys, tag_key

Kind = Literal["taught", "bulk", "rejected", "suggested"]
Term = tuple[Kind, str, str | int]  # a spelling, then a step or a percentage

HELD: tuple[Kind, ...] = ("taught", "bulk")


@dataclass(slots=True, eq=False)
class Posting:
    kind: Kind
    text: str
    detail: str | int
    key: str
    rows: BitMap = field(default_factory=BitMap)


def as_rows(bitmap: BitMap) -> Rows:
    return np.frombuffer(bitmap.to_array(), np.uint32).astype(np.int64)


def as_bitmap(rows: Rows) -> BitMap:
    return BitMap(array("I", rows.astype(np.uint32).tobytes()))


def union(postings: Iterable[Posting]) -> BitMap:
    return BitMap.union(BitMap(), *(posting.rows for posting in postings))


def _terms(record: ImageRecord) -> Iterator[Term]:
    yield from (("taught", tag, "") for tag in record.taught)
    yield from (("bulk", tag, step) for tag, step in record.bulk)
    yield from (("rejected", tag, "") for tag in record.rejected)
    if record.suggested:
        still_open = dict(record.open_suggestions)
        # Settled ones are listed at -1, so that a rename reaches them and no listing does.
        yield from (("suggested", tag, still_open.get(tag, -1)) for tag, _ in record.suggested)


class RowSet:
    """Rows both as a bitmap, for sets, and as a mask, for an index."""

    def __init__(self) -> None:
        self.rows = BitMap()
        self.mask: Mask = np.zeros(0, np.bool_)

    def add(self, row: int) -> None:
        self.rows.add(row)
        self.mask = with_room(self.mask, row + 1)
        self.mask[row] = True

    def discard(self, row: int) -> None:
        if row in self.rows:
            self.rows.remove(row)
            self.mask[row] = False


class Catalog:
    """Postings include images that are not ready yet; intersect with `ready` to leave them out."""

    def __init__(self) -> None:
        self.ready = BitMap()
        self.browsable = BitMap()
        self.table = Table()  # of the browsable images
        self.tagged = BitMap()
        self.examples = RowSet()  # ready, with a tag that a person gave or rejected
        self.context: frozenset[str] = frozenset()
        self.looked_at = RowSet()  # the examples, less those that have only context tags
        self.teaching = BitMap()  # the examples, less those that have only rejections
        self.circumstances = Circumstances()
        self.lessons = 0  # tags given and rejected on the examples
        self.lessons_version = 0  # a checksum of them
        self.taught_counts: Counter[str] = Counter()  # a tag counts for its ancestors too
        self.taught_scale = 0  # changes when a count doubles or halves
        self.vocabulary_version = 0
        self._postings: dict[Term, Posting] = {}
        self._by_key: defaultdict[str, set[Posting]] = defaultdict(set)
        # From what a filter may ask for, and from a word, to the keys of the tags that it finds.
        self._covered: defaultdict[str, set[str]] = defaultdict(set)
        self._worded: defaultdict[str, set[str]] = defaultdict(set)
        self._meanings: dict[str, list[str]] = {}  # the keys of the tags that have a synonym
        self._by_row: list[tuple[Posting, ...]] = []

    def __getstate__(self) -> dict[str, object]:
        """A snapshot holds no tag that has gone."""
        context = self.context.intersection(self._by_key)
        return vars(self) | {
            "taught_counts": +self.taught_counts,
            "context": context,
            "_meanings": {},
        }

    def put(self, record: ImageRecord) -> None:
        row = record.row
        if row >= len(self._by_row):
            extra = row + 1 + row // 4 - len(self._by_row)
            self._by_row += [()] * extra
        # New postings are made before old ones go, so that an edit keeps the vocabulary as it is.
        terms = dict.fromkeys(_terms(record))
        postings = tuple(self._postings.get(term) or self._open(term) for term in terms)
        if self._by_row[row] or row in self.browsable:
            self._withdraw(row, keep=postings)
        self._by_row[row] = postings
        for posting in postings:
            posting.rows.add(row)
        if record.tags:
            self.tagged.add(row)
        if record.browsable:
            self.browsable.add(row)
            self.table.put(
                row, record.added, record.facts, record.present_files, record.gained_names
            )
        else:
            self.table.remove(row)
        if record.ready:
            self.ready.add(row)
            self.circumstances.put(row, record.file.name.rpartition("/")[0], record.facts)
            if record.taught or record.rejected:
                self.examples.add(row)
                taught = self.keys_of(row, "taught")
                self._count(row, 1)
                if taught:
                    self.teaching.add(row)
                if record.rejected or not self.context.issuperset(taught):
                    self.looked_at.add(row)

    def remove(self, row: int) -> None:
        self._withdraw(row)
        self.circumstances.remove(row)
        self.table.remove(row)

    def _withdraw(self, row: int, keep: tuple[Posting, ...] = ()) -> None:
        if row >= len(self._by_row):
            return
        if row in self.examples.rows:
            self._count(row, -1)
            self.teaching.discard(row)
        for posting in self._by_row[row]:
            posting.rows.discard(row)
            if not posting.rows and posting not in keep:
                self._close(posting)
        self._by_row[row] = ()
        for rows in (self.ready, self.browsable, self.tagged, self.examples, self.looked_at):
            rows.discard(row)

    def set_context(self, context: frozenset[str]) -> None:
        if context != self.context:
            found = self.postings(None, "taught", "rejected")
            telling = (it for it in found if it.kind == "rejected" or it.key not in context)
            self.context, self.looked_at.rows = context, union(telling) & self.ready
            self.looked_at.mask = self.mask(self.looked_at.rows)

    def set_synonyms(self, declared: Mapping[str, Keyword]) -> None:
        self._meanings = {}
        for key, keyword in declared.items():
            for synonym in keyword.synonyms:
                self._meanings.setdefault(tag_key(synonym), []).append(key)

    def taught_rows(self) -> dict[str, BitMap]:
        """By the tags as they were given, without their ancestors."""
        keys = (it.key for it in self.postings(None, "taught") if it.rows.intersect(self.ready))
        return {key: union(self.postings(key, "taught")) & self.ready for key in keys}

    def keys_of(self, row: int, *kinds: Kind) -> list[str]:
        return [posting.key for posting in self._by_row[row] if posting.kind in kinds]

    def with_tag(self, tag: str) -> BitMap:
        """`tag` is a path or the name of any level, and includes what lies below it."""
        return union(self.postings_covered_by(tag, *HELD))

    def with_word_in_tag(self, word: str) -> BitMap:
        return union(it for key in self._worded.get(word, ()) for it in self.postings(key, *HELD))

    def postings_covered_by(self, tag: str, *kinds: Kind) -> list[Posting]:
        meanings = (tag_key(tag), *self._meanings.get(tag_key(tag), ()))
        keys = {key for meaning in meanings for key in self._covered.get(meaning, ())}
        return [posting for key in keys for posting in self.postings(key, *kinds)]

    def postings_within(self, branch: str, *kinds: Kind) -> list[Posting]:
        """Of the tag with this key, and of all below it."""
        keys = (key for key in self._covered.get(branch, ()) if branch in lineage(key))
        return [posting for key in keys for posting in self.postings(key, *kinds)]

    def postings(self, key: str | None, *kinds: Kind) -> list[Posting]:
        """Of one tag, or with None of all."""
        groups = self._by_key.values() if key is None else [self._by_key.get(key, set())]
        return [posting for group in groups for posting in group if posting.kind in kinds]

    def keys_in_use(self) -> set[str]:
        return {posting.key for posting in self.postings(None, *HELD)}

    def spelling(self, key: str) -> str:
        """The most used one."""
        uses: Counter[str] = Counter()
        for posting in self._by_key.get(key, ()):
            uses[posting.text] += len(posting.rows) if posting.kind in HELD else 0
        return min(uses, key=lambda text: (-uses[text], text), default=key)

    def mask(self, bitmap: BitMap) -> Mask:
        mask = np.zeros(len(self._by_row), np.bool_)
        if 2 * len(bitmap) > len(mask):  # most rows: it is quicker to clear the others
            mask[:] = True
            mask[as_rows(bitmap.flip(0, len(mask)))] = False
        else:
            mask[as_rows(bitmap)] = True
        return mask

    def _count(self, row: int, step: int) -> None:
        taught, rejected = self.keys_of(row, "taught"), self.keys_of(row, "rejected")
        self.lessons += step * (len(taught) + len(rejected))
        self.lessons_version += step * hash((row, *taught, None, *rejected))
        for key in implied(taught):
            before = self.taught_counts[key]
            self.taught_counts[key] = before + step
            self.taught_scale += (before + step).bit_length() - before.bit_length()

    def _open(self, term: Term) -> Posting:
        kind, text, _ = term
        posting = self._postings[term] = Posting(*term, key=tag_key(text))
        if posting.key not in self._by_key:
            for index, entry in self._entries(posting.key):
                index[entry].add(posting.key)
        self._by_key[posting.key].add(posting)
        self.vocabulary_version += kind in HELD
        return posting

    def _close(self, posting: Posting) -> None:
        del self._postings[posting.kind, posting.text, posting.detail]
        self._by_key[posting.key].remove(posting)
        if not self._by_key[posting.key]:
            del self._by_key[posting.key]
            for index, entry in self._entries(posting.key):
                index[entry].remove(posting.key)
                if not index[entry]:
                    del index[entry]
        self.vocabulary_version += posting.kind in HELD

    def _entries(self, key: str) -> Iterator[tuple[defaultdict[str, set[str]], str]]:
        yield from ((self._covered, wanted) for wanted in covering_keys(key))
        yield from ((self._worded, word) for word in words_of(key))
