"""All of a backup but the pictures: a small table of contents, and the pages that it names.

A page that has not changed has the digest that it had, so generations share it.
"""

import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

from pydantic import BaseModel, TypeAdapter

from lookalike.descriptors import Spec
from lookalike.maintenance.folder import Folder
from lookalike.records import ImageRecord
from lookalike.schemas.service import Key
from lookalike.storage.snapshot import Field

PAGE_ROWS = 500


@dataclass(frozen=True)
class Saved:
    """One image. Its record stays text, as few need reading in a later backup."""

    row: int
    id: str
    stored: str
    shown: bool
    originals: dict[str, int]  # their sizes, by digest
    thumbnail: str | None = None  # its digest
    lacks_thumbnail: bool = False  # it should have one

    @classmethod
    def of(cls, record: ImageRecord, stored: str, thumbnail: str | None) -> Saved:
        originals = {file.sha256: file.size for file in record.stored_files}
        lacks = record.stage != "accepted" and not thumbnail
        return cls(record.row, record.id, stored, record.shown, originals, thumbnail, lacks)

    @property
    def record(self) -> ImageRecord:
        return ImageRecord.model_validate_json(self.stored)


Vectors = dict[int, dict[str, bytes]]  # by row, then by identity
_SAVED = TypeAdapter(list[Saved])


class Page(BaseModel):
    records: str
    vectors: str


class Contents(BaseModel):
    """Of one collection. The strings in `pages` and `fields` are digests."""

    uid: str
    descriptors: list[str]
    pages: dict[int, Page] = {}
    fields: list[str] = []


class Model(BaseModel):
    """One version of a model of the owner's."""

    spec: Spec
    archive: str | None  # its digest; None in a backup without pictures


class TableOfContents(BaseModel):
    models: list[Model] = []
    collections: dict[str, Contents] = {}
    keys: dict[str, Key] = {}


class Readable(Protocol):
    """A catalog of any format. A page that is missing is empty, and a damaged one raises."""

    def collections(self) -> dict[str, list[str]]: ...
    def uids(self) -> dict[str, str]: ...
    def page_numbers(self, name: str) -> list[int]: ...
    def records(self, name: str, number: int) -> dict[int, Saved]: ...
    def vectors(self, name: str, number: int) -> Vectors: ...
    def fields(self, name: str) -> Iterator[Field]: ...
    def keys(self) -> dict[str, Key]: ...
    def models(self) -> list[Model]: ...
    def digests(self, passed: set[str]) -> Iterator[str]: ...


def page_of(row: int) -> int:
    return (row - 1) // PAGE_ROWS


@dataclass
class Catalog:
    folder: Folder
    table: TableOfContents = field(default_factory=TableOfContents)

    def collections(self) -> dict[str, list[str]]:
        """Their descriptors, by name."""
        return {name: it.descriptors for name, it in self.table.collections.items()}

    def uids(self) -> dict[str, str]:
        return {name: it.uid for name, it in self.table.collections.items()}

    def page_numbers(self, name: str) -> list[int]:
        return sorted(self.table.collections[name].pages)

    def records(self, name: str, number: int) -> dict[int, Saved]:
        page = self._page(name, number)
        return {saved.row: saved for saved in self._read_records(page.records)} if page else {}

    def vectors(self, name: str, number: int) -> Vectors:
        found: Vectors = {}
        if page := self._page(name, number):
            for (row, identity), vector in _unpack(self.folder.read(page.vectors)):
                found.setdefault(row, {})[identity] = vector
        return found

    def fields(self, name: str) -> Iterator[Field]:
        for digest in self.table.collections[name].fields:
            for (part, field_name), value in _unpack(self.folder.read(digest)):
                yield Field(part, field_name.encode("latin-1"), value)

    def keys(self) -> dict[str, Key]:
        return self.table.keys

    def models(self) -> list[Model]:
        return self.table.models

    def own_digests(self) -> Iterator[str]:
        for contents in self.table.collections.values():
            yield from contents.fields
            yield from (it for page in contents.pages.values() for it in dict(page).values())

    def digests(self, passed: set[str]) -> Iterator[str]:
        """Of every file that it needs, but for the pictures of pages that are among `passed`."""
        for contents in self.table.collections.values():
            for page in contents.pages.values():
                for saved in () if page.records in passed else self._read_records(page.records):
                    yield from (*saved.originals, *filter(None, [saved.thumbnail]))
        yield from self.own_digests()
        yield from filter(None, (model.archive for model in self.models()))

    def put_page(
        self, name: str, number: int, records: dict[int, Saved], vectors: Vectors | None = None
    ) -> None:
        """Without `vectors`, it keeps those that it has."""
        pages = self.table.collections[name].pages
        if not records:
            pages.pop(number, None)
            return
        text = _SAVED.dump_json([records[row] for row in sorted(records)], exclude_defaults=True)
        listed = sorted((vectors or {}).items())
        labelled = (((row, it), own[it]) for row, own in listed for it in sorted(own))
        pages[number] = Page(
            records=self.folder.put(gzip.compress(text, 1, mtime=0), mend=True),
            vectors=pages[number].vectors if vectors is None else self.folder.put(_pack(labelled)),
        )

    def put_fields(self, name: str, fields: Iterable[Field]) -> None:
        for _, part in groupby(fields, lambda it: it.part):
            labelled = {(it.part, it.name.decode("latin-1")): it.value for it in part}
            digest = self.folder.put(_pack(sorted(labelled.items())), mend=True)
            self.table.collections[name].fields.append(digest)

    def _page(self, name: str, number: int) -> Page | None:
        contents = self.table.collections.get(name)
        return contents.pages.get(number) if contents else None

    def _read_records(self, digest: str) -> list[Saved]:
        return _SAVED.validate_json(gzip.decompress(self.folder.read(digest)))


def _pack(labelled: Iterable[tuple[Any, bytes]]) -> bytes:
    """A line of JSON with each value's label and length, and then the values."""
    pairs = list(labelled)
    head = json.dumps([[label, len(value)] for label, value in pairs]).encode()
    return b"".join([head, b"\n", *(value for _, value in pairs)])


def _unpack(packed: bytes) -> Iterator[tuple[Any, bytes]]:
    at = packed.index(b"\n") + 1
    for label, length in json.loads(packed[:at]):
        yield label, packed[at : (at := at + length)]
