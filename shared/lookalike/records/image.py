"""An image: what a person tags and finds."""

from collections.abc import Callable, Iterable
from typing import Literal, Self

from lookalike.records.file import FileRecord
from lookalike.records.tagged import GUESSED, KEYWORDS, Tagged
from lookalike.schemas.base import Attribute
from lookalike.schemas.facts import Facts
from lookalike.tags import without

# accepted: only its bytes are known. browsable: it has its thumbnail. ready: and its vectors.
Stage = Literal["accepted", "browsable", "ready"]


class ImageRecord(Tagged, frozen=True):
    id: str  # for life
    row: int  # names its thumbnail and vectors, which never change: new pixels get a new row
    added: int
    files: tuple[FileRecord, ...]
    stage: Stage = "ready"
    task: str | None = None  # the upload that is waiting for it
    media_type: str = "application/octet-stream"
    facts: Facts = Facts()
    pixels: str | None = None  # a digest of the decoded picture, which metadata does not change
    unread: bool = False  # its file's own metadata is left for an extractor to read
    # Images with a mark of one dismissal are not duplicates: "dismissal", or "dismissal:side:uid".
    distinct_marks: tuple[str, ...] = ()
    gained_names: tuple[str, ...] = ()  # of the duplicates that it was kept in place of

    @property
    def present_files(self) -> list[FileRecord]:
        return [file for file in self.files if file.present]

    @property
    def identical_files(self) -> list[FileRecord]:
        """Its present files of one hash, if one of them may go. A file with a key never may."""
        by_hash: dict[str, list[FileRecord]] = {}
        for file in self.present_files if len(self.files) > 1 else ():
            by_hash.setdefault(file.sha256, []).append(file)
        sets = (it for it in by_hash.values() if len(it) > 1 and not all(file.key for file in it))
        return next(sets, [])

    @property
    def stored_files(self) -> list[FileRecord]:
        """One for each object that it owns. Names for the same bytes share one."""
        return list({file.stored: file for file in self.files if file.stored}.values())

    @property
    def shown(self) -> bool:
        """False while each of its files is missing or in the trash."""
        return any(file.present for file in self.files)

    @property
    def trashed(self) -> bool:
        return all(file.deleted for file in self.files)

    @property
    def browsable(self) -> bool:
        return self.stage != "accepted" and self.shown

    @property
    def ready(self) -> bool:
        """Whether searches find it."""
        return self.stage == "ready" and self.shown

    @property
    def pending(self) -> bool:
        return self.stage != "ready" and self.shown

    @property
    def file(self) -> FileRecord:
        """The one that stands for the image."""
        return next((file for file in self.files if file.present), self.files[0])

    @property
    def width(self) -> int:
        return self.facts.width or 0

    @property
    def height(self) -> int:
        return self.facts.height or 0

    @property
    def attributes(self) -> dict[str, Attribute]:
        """Of all its files together. Where they differ, the later file's value stands."""
        first, *others = self.present_files or self.files
        merged = first.attributes
        for file in others:
            merged = {name: merged[name] for name in without(merged, file.attributes)}
            merged |= file.attributes
        return merged

    def with_files(self, change: Callable[[FileRecord], FileRecord | None]) -> Self:
        """Each file as `change` gives it; None drops it."""
        return self.but(files=list(filter(None, map(change, self.files))))

    def replacing(self, old: FileRecord | None, new: FileRecord | None) -> Self:
        """Without `old`, this adds a file, and without `new` it drops one."""
        if old is None:
            return self.but(files=[*self.files, new]) if new else self
        return self.with_files(lambda file: new if file is old else file)

    def with_keywords(self, keywords: Iterable[str], guesses: Iterable[str] = ()) -> Self:
        """`guesses` are those of the keywords that the file marks as accepted in bulk."""
        guessed = list(guesses)
        return self.tagged(without(keywords, guessed), KEYWORDS).tagged(guessed, GUESSED)

    def without_keywords(self, keywords: Iterable[str]) -> Self:
        """A file has lost these. They go, unless confirmed here or held by another file."""
        elsewhere = [keyword for file in self.present_files for keyword in file.keywords]
        return self.withdrawn(without(keywords, elsewhere), KEYWORDS, GUESSED)
