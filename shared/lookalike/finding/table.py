"""The facts of every image and the names and attributes of every file, in columns."""

import math
import unicodedata
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Mask, Rows
from lookalike.finding.columns import ListColumn, NumberColumn, TextColumn, meeting
from lookalike.finding.orders import Keys, Order, Position, position_of
from lookalike.finding.values import TEXT, caseless, digest
from lookalike.finding.word_index import Source, WordIndex
from lookalike.retrieval.growing import with_room
from lookalike.schemas.base import Value
from lookalike.schemas.facts import Facts
from lookalike.schemas.filters import NUMERIC_FACTS, Filter, Sort
from lookalike.tags import tag_key

_TEXT_FACTS = [name for name in Facts.model_fields if name not in ("taken", *NUMERIC_FACTS)]
_WORDS_OF_FACTS: dict[str, Source] = {
    "title": "title",
    "caption": "caption",
    "city": "place",
    "region": "place",
    "country": "place",
}
# A label sheet has no other way to give a picture a title or a caption.
_WORDS_OF_ATTRIBUTES: dict[str, Source] = {
    "title": "title",
    "caption": "caption",
    "description": "caption",
}
_MOST_ANSWERS = 16


class File(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def attributes(self) -> Mapping[str, Value | Sequence[Value]]: ...


@dataclass(frozen=True)
class Selection:
    """What passes a filter. It holds only until the table next changes."""

    rows: Mask
    files: Mask | None  # those that meet `where` and `folder`; None if neither was given


def folder_path(folder: str | None) -> list[str]:
    """The folder and those above it, outermost first: `a/b/` gives `a` and `a/b`."""
    names = [name for name in unicodedata.normalize("NFC", folder or "").split("/") if name]
    return ["/".join(names[: depth + 1]) for depth in range(len(names))]


class Table:
    """Images are known by row. Files are numbered as they come, those of one image in one run.

    When anything about an image's files or facts changes, its files take new numbers, and the old
    ones are marked as dead. So no column ever removes an entry, until half of them are dead and all
    are compacted.
    """

    def __init__(self) -> None:
        self.size = 0  # of every mask by row
        self.texts = {name: TextColumn() for name in (*_TEXT_FACTS, "month")}
        self.numbers = {name: NumberColumn(name == "taken") for name in ("taken", *NUMERIC_FACTS)}
        self.attributes: dict[str, ListColumn] = {}  # by the key of the name
        self.spellings: dict[str, str] = {}  # of those names
        self.folders: list[ListColumn] = []  # by depth
        self._answers: dict[Hashable, Any] = {}
        self._words = WordIndex()
        self._orders: dict[str, Order] = {}
        self._shown: Mask = np.zeros(0, np.bool_)
        self._contents = np.zeros(0, np.uint64)  # a digest of all that was put
        self._names: Keys = np.zeros(0, TEXT)
        self._added = np.zeros(0)
        self._first_file = np.zeros(0, np.int32)
        self._file_count = np.zeros(0, np.int32)
        self._files = self._dead_files = 0
        self._row_of_file = np.zeros(0, np.int32)
        self._alive: Mask = np.zeros(0, np.bool_)

    def __getstate__(self) -> dict[str, Any]:
        """Compacts first, so that a snapshot holds nothing of a file that has gone."""
        if self._dead_files:
            self._compact()
        return vars(self) | {"_answers": {}}

    @property
    def row_of_file(self) -> NDArray[np.int32]:
        return self._row_of_file[: self._files]

    @property
    def alive(self) -> Mask:
        return self._alive[: self._files]

    def put(
        self, row: int, added: int, facts: Facts, files: Sequence[File], aliases: Sequence[str] = ()
    ) -> None:
        """The first of the files names the image. Words also find it by its `aliases`."""
        self._make_room(row + 1)
        known = vars(facts)
        of_files = [(file.name, file.attributes) for file in files]
        content = digest(repr([added, *known.values(), *of_files, *aliases]))
        if self._shown[row] and self._contents[row] == content:
            return
        self.remove(row)
        self._answers.clear()
        self._shown[row], self._contents[row] = True, content
        self._names[row], self._added[row] = caseless(files[0].name), added
        self._first_file[row], self._file_count[row] = self._files, len(files)
        for order in self._orders.values():
            order.note_change(row)
        for name in _TEXT_FACTS:
            self.texts[name].put(row, known[name])
        self.texts["month"].put(row, facts.taken and facts.taken[:7])
        for name, column in self.numbers.items():
            column.put(row, known[name])
        for name, source in _WORDS_OF_FACTS.items():
            if known[name]:
                self._words.add(self._files, source, known[name])
        for alias in aliases:
            self._add_name(self._files, alias)
        for file in files:
            self._append(row, file)

    def remove(self, row: int) -> None:
        if row < self.size and self._shown[row]:
            self._answers.clear()
            self._shown[row] = False
            self._alive[self.files_of(row)] = False
            self._dead_files += int(self._file_count[row])
            if 2 * self._dead_files > self._files + 64:
                self._compact()

    def files_of(self, row: int) -> slice:
        first = int(self._first_file[row])
        return slice(first, first + int(self._file_count[row]))

    def select(self, wanted: Filter) -> Selection:
        """By all of the filter but its tags. Its masks are not to be changed."""
        rows, files = self._shown[: self.size].copy(), None
        for name, condition in wanted.facts.items():
            rows &= meeting(self.texts.get(name) or self.numbers[name], condition, self.size)
        if wanted.added_until is not None:
            rows &= self._added[: self.size] <= wanted.added_until
        if wanted.where or folder_path(wanted.folder):
            # Tracing files to their images is the slow part, and each next page asks it again.
            question = wanted.model_dump_json(include={"where", "folder"})
            by_files = self.remembered(question, lambda: self._select_files(wanted))
            rows &= by_files.rows
            files = by_files.files
        return Selection(rows, files)

    def folders_at(self, depth: int) -> ListColumn:
        """Each value ends in a slash, so that none is taken for a number or a date."""
        return self.folders[depth] if depth < len(self.folders) else ListColumn()

    def has_attribute(self, key: str) -> bool:
        files = (self.attributes.get(key) or ListColumn()).files
        return bool(self._alive.take(files[-64:]).any() or self._alive.take(files).any())

    def rows_with_word(self, word: str, sources: Collection[str]) -> Rows:
        """A row may come more than once."""
        files = self._words.files_with(word, sources)
        return self._row_of_file.take(files[self._alive.take(files)]).astype(np.int64)

    def page(
        self, rows: Mask, sort: Sort, skip: int, count: int, after: Position | None = None
    ) -> Rows:
        """Images without a date come last, whichever way dates run."""
        order = self._orders.setdefault(sort, Order())
        return order.page(self._keys(sort), rows, skip, count, after, falling=sort.startswith("-"))

    def position(self, sort: Sort, row: int) -> Position:
        return position_of(self._keys(sort), row)

    def remembered[T](self, question: Hashable, work_out: Callable[[], T]) -> T:
        """The last few answers are kept until the table changes."""
        answer: T = self._answers.pop(question) if question in self._answers else work_out()
        self._answers[question] = answer
        if len(self._answers) > _MOST_ANSWERS:
            del self._answers[next(iter(self._answers))]  # the one unused for longest
        return answer

    def _select_files(self, wanted: Filter) -> Selection:
        files = self.alive.copy()
        for name, condition in wanted.where.items():
            column = self.attributes.get(tag_key(name)) or ListColumn()
            files &= meeting(column, condition, self._files)
        if path := folder_path(wanted.folder):
            files &= self.folders_at(len(path) - 1).having(path[-1] + "/", self._files)
        rows = np.zeros(self.size, np.bool_)
        rows[self._row_of_file.take(np.flatnonzero(files)).astype(np.intp)] = True
        return Selection(rows, files)

    def _keys(self, sort: Sort) -> Keys:
        if not sort.endswith("taken"):
            return (self._names if sort.endswith("name") else self._added)[: self.size]
        taken = self.numbers["taken"].numbers[: self.size]
        last = math.inf if sort == "taken" else -math.inf
        return self.remembered(sort, lambda: np.where(np.isnan(taken), last, taken))

    def _append(self, row: int, file: File) -> None:
        number, self._files = self._files, self._files + 1
        self._row_of_file = with_room(self._row_of_file, self._files)
        self._alive = with_room(self._alive, self._files)
        self._row_of_file[number], self._alive[number] = row, True
        self._add_name(number, file.name)
        for depth, path in enumerate(folder_path(file.name.rpartition("/")[0])):
            if depth == len(self.folders):
                self.folders.append(ListColumn())
            self.folders[depth].append(number, [path + "/"])
        for name, value in file.attributes.items():
            if (key := tag_key(name)) not in self.attributes:
                self.attributes[key], self.spellings[key] = ListColumn(), name
            values = [value] if isinstance(value, Value) else value
            self.attributes[key].append(number, values)
            if source := _WORDS_OF_ATTRIBUTES.get(key):
                self._words.add(number, source, " ".join(map(str, values)))

    def _add_name(self, number: int, path: str) -> None:
        folder, _, name = path.rpartition("/")
        self._words.add(number, "name", folder)
        self._words.add(number, "name", name)

    def _make_room(self, size: int) -> None:
        self.size = max(self.size, size)
        if size > len(self._shown):
            self._shown = with_room(self._shown, size)
            self._contents = with_room(self._contents, size)
            self._names = with_room(self._names, size)
            self._added = with_room(self._added, size)
            self._first_file = with_room(self._first_file, size)
            self._file_count = with_room(self._file_count, size)
            for texts in self.texts.values():
                texts.make_room(size)
            for numbers in self.numbers.values():
                numbers.make_room(size)

    def _compact(self) -> None:
        kept = self.alive
        renumbered = np.cumsum(kept, dtype=np.int32) - 1
        for column in (*self.attributes.values(), *self.folders):
            column.compact(kept, renumbered)
        self._words.compact(kept, renumbered)
        for facts in self.texts.values():
            facts.compact(self._shown)
        for numbers in self.numbers.values():
            numbers.numbers[~self._shown] = math.nan
        self._names[~self._shown] = ""
        self._orders.clear()
        self._answers.clear()
        self.attributes = {key: it for key, it in self.attributes.items() if len(it.files)}
        self.spellings = {key: self.spellings[key] for key in self.attributes}
        self._first_file[self._shown] = renumbered.take(self._first_file[self._shown])
        self._row_of_file = self.row_of_file[kept]
        self._files, self._dead_files = len(self._row_of_file), 0
        self._alive = np.ones(self._files, np.bool_)
