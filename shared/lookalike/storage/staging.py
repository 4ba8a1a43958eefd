"""A restore, which fills collections that nobody can see and then lists them all in one step."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pyroaring import BitMap

from lookalike.errors import Conflict
from lookalike.records import ImageRecord
from lookalike.schemas.service import Key
from lookalike.storage import Store, vocabulary
from lookalike.storage.collection import COLLECTIONS, Collection, Listing, Write
from lookalike.storage.collections import DEFAULT, stage_destruction
from lookalike.storage.database import ORIGIN
from lookalike.storage.lifecycle import stage_vectors
from lookalike.storage.objects import Kind, parse_name
from lookalike.storage.queues import Priority
from lookalike.storage.snapshot import Field

_RESTORE = "restore"
_STAGED = "restore:collections"


@dataclass
class Staged:
    collection: Collection
    ready: BitMap = field(default_factory=BitMap)
    pending: BitMap = field(default_factory=BitMap)
    redo: BitMap = field(default_factory=BitMap)  # ready, but to be extracted again

    def objects(self) -> dict[Kind, BitMap]:
        """The rows whose objects an earlier run has written."""
        written: dict[Kind, BitMap] = {"originals": BitMap(), "thumbnails": BitMap()}
        names = self.collection.objects.names(f"{self.collection.uid}/")
        for _, kind, row in filter(None, map(parse_name, names)):
            written[kind].add(row)
        return written


def has_content(store: Store) -> bool:
    def is_used(collection: Collection) -> bool:
        counts = collection.counts()
        return bool(counts.images or counts.pending or vocabulary.declared(collection))

    return any(it.name != DEFAULT or is_used(it) for it in store.collections.all())


def is_unfinished(store: Store) -> bool:
    return bool(store.database.call("EXISTS", _RESTORE))


def discard(store: Store) -> None:
    """Remove what an unfinished restore has written. If it is still running, it fails."""
    while True:
        write = Write(frees_memory=True)
        write.expect_field(_RESTORE, "run", store.database.call("HGET", _RESTORE, "run"))
        for collection in store.collections.listed_in(_STAGED):
            stage_destruction(collection, write)
        write.do("UNLINK", _RESTORE, _STAGED)
        if store.database.commit(write):
            return


class Staging:
    def __init__(self, store: Store, source: str, descriptors: Mapping[str, list[str]]) -> None:
        """Goes on from an unfinished restore of the same `source`, and discards any other."""
        self._store = store
        self._run = secrets.token_hex(8)
        self._require_empty()
        earlier, run = store.database.call("HMGET", _RESTORE, "source", "run")
        write = Write()
        if earlier != source.encode():
            discard(store)
            run = None
            for name, its_descriptors in descriptors.items():
                store.collections.stage(write, name, its_descriptors, _STAGED)
        write.expect_field(_RESTORE, "run", run)
        write.do("HSET", _RESTORE, "source", source, "run", self._run)
        self._commit(write)
        self.collections = [Staged(it) for it in store.collections.listed_in(_STAGED)]

    def put_images(
        self, staged: Staged, images: Sequence[tuple[ImageRecord, Mapping[str, bytes]]]
    ) -> None:
        """Records with their vectors. They go before their objects, which are then never stray."""
        write, collection = self._write(), staged.collection
        collection.use_identities(write, {name: None for _, vectors in images for name in vectors})
        for record, vectors in images:
            write.do("HSET", collection.key("rows"), record.id, record.row)
            collection.put(write, record)
            stage_vectors(collection, write, record.row, vectors)
            (staged.ready if record.ready else staged.pending).add(record.row)
        self._commit(write)

    def put_fields(self, staged: Staged, fields: Iterable[Field]) -> None:
        write, identities = self._write(), set()
        for part, name, value in fields:
            write.do("HSET", staged.collection.key(part), name, value)
            identities.update(part.split(":", 1)[1:])
        staged.collection.use_identities(write, identities)
        self._commit(write)

    def publish(self, origin: str, keys: Mapping[str, Key]) -> None:
        write, default = self._write(), self._store.collections.get(DEFAULT)
        default.watch_descriptors(write)
        for name in ("images", "pending", "vocabulary"):
            state = default.key("state")
            write.expect_field(state, name, self._store.database.call("HGET", state, name))
        self._require_empty()
        for staged in self.collections:
            if staged.collection.name == DEFAULT:
                stage_destruction(default, write)
            else:
                write.expect_field(COLLECTIONS, staged.collection.name, None)
            _stage_listing(staged, write)
        for key_digest, key in keys.items():
            self._store.keys.stage(write, key_digest, key)
        write.do("SET", ORIGIN, origin)
        write.do("UNLINK", _RESTORE, _STAGED)
        self._commit(write)

    def _require_empty(self) -> None:
        if has_content(self._store):
            raise Conflict(
                "This stack has images, declared tags or collections, and they were left as they "
                "are. Restore into an empty stack."
            )

    def _write(self) -> Write:
        write = Write()
        write.expect_field(_RESTORE, "run", self._run)
        return write

    def _commit(self, write: Write) -> None:
        if not self._store.database.commit(write):
            raise Conflict("Another restore, or another writer, has taken this stack over.")


def _stage_listing(staged: Staged, write: Write) -> None:
    collection = staged.collection
    listing = Listing(uid=collection.uid, descriptors=collection.descriptors)
    write.do("HSET", COLLECTIONS, collection.name, listing.model_dump_json())
    collection.count(write, images=len(staged.ready), pending=len(staged.pending), vocabulary=1)
    for row in staged.pending | staged.redo:
        priority = Priority.BACKGROUND if row in staged.redo else Priority.USUAL
        collection.extraction.add(write, collection.reference(row), priority)
