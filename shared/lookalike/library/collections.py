"""Making, describing, deleting and restoring collections."""

import time
from collections.abc import Sequence

from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.library.descriptors import on_offer
from lookalike.schemas.collections import Changeover, CollectionInfo
from lookalike.schemas.trash import TrashedCollection
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.collections import DEFAULT, TRASHED, Trashed, erase_if_unused, stage_erasure
from lookalike.storage.database import Transaction
from lookalike.storage.keys import COLLECTIONS
from lookalike.storage.lineup import Lineup, want
from lookalike.storage.vectors import Refit


def describe_collection(collection: Collection) -> CollectionInfo:
    counts, lineup = collection.counts(), Lineup.of(collection)
    changeover = None
    if lineup.incoming:
        serving, left = lineup.serving[0].name, lineup.lacking(lineup.incoming)
        changeover = Changeover(default=serving, images_left=left)
    return CollectionInfo(
        name=collection.name,
        descriptors=collection.descriptors,
        images=counts.images,
        pending=counts.pending,
        last_refit=Refit.last(collection).at,
        changeover=changeover,
    )


def create(store: Store, name: str, wanted: Sequence[str] | None, offered: list[str]) -> Collection:
    return store.collections.create(name, _among(store, wanted or offered, offered))


def set_descriptors(
    store: Store, collection: Collection, wanted: Sequence[str], offered: list[str]
) -> Collection:
    descriptors = _among(store, wanted, offered, also=collection.descriptors)
    changed = want(collection, descriptors)
    store.submit(changed, "extract")
    return changed


def delete(store: Store, collection: Collection, offered: list[str]) -> None:
    """Into the trash, with the keys that are limited to it. `default` leaves an empty one."""
    transaction = Transaction(frees_memory=True)
    transaction.expect_field(COLLECTIONS, collection.name, collection.uid)
    keys = store.keys.withdraw(transaction, collection.name)
    entry = Trashed(name=collection.name, deleted=int(time.time()), keys=keys)
    transaction.do("HSET", TRASHED, collection.uid, entry.model_dump_json())
    transaction.do("HDEL", COLLECTIONS, collection.name)
    if collection.name == DEFAULT:
        store.collections.stage(transaction, DEFAULT, offered)
    if not store.database.commit(transaction):
        raise collection.gone()


def in_trash(store: Store) -> list[TrashedCollection]:
    """Last deleted first."""
    entries = store.collections.trashed()
    listed = [
        TrashedCollection(
            id=it.uid, name=it.name, deleted=entries[it.uid].deleted, images=it.counts().images
        )
        for it in store.collections.handles(list(entries))
    ]
    return sorted(listed, key=lambda it: -it.deleted)


def require_trashed(store: Store, uid: str) -> Trashed:
    if entry := store.collections.trashed().get(uid):
        return entry
    raise NotFound(f"The trash holds no collection with the id {uid[:80]!r}.")


def restore(store: Store, uid: str, name: str | None) -> Collection:
    """It may take the place of a `default` that has never been used."""
    entry, transaction = require_trashed(store, uid), Transaction()
    name = name or entry.name
    taken = next((it for it in store.collections.all() if it.name == name), None)
    if taken and not (name == DEFAULT and erase_if_unused(taken)):
        raise Conflict(f"A collection named {name!r} exists. Restore this one under another name.")
    transaction.expect_field(COLLECTIONS, name, taken.uid if taken else None)
    transaction.expectations.append(("HEXISTS", TRASHED, uid, 1))
    transaction.do("HDEL", TRASHED, uid)
    transaction.do("HSET", COLLECTIONS, name, uid)
    if taken:
        stage_erasure(transaction, taken.uid)
    for key_digest, key in entry.keys.items():
        store.keys.stage(transaction, key_digest, key.model_copy(update={"collection": name}))
    for collection in store.collections.handles([uid]):
        collection.write(("HSET", collection.key("state"), "name", name))
    if not store.database.commit(transaction):
        if taken:
            store.collections.create_default(taken.descriptors)
        raise Conflict("The collections changed at the same moment. Try again.")
    return store.collections.get(name)


def _among(
    store: Store, wanted: Sequence[str], built_in: list[str], also: Sequence[str] = ()
) -> list[str]:
    offered = [spec.name for spec in on_offer(store, built_in)]
    for name in wanted:
        if name not in (*offered, *also):
            raise BadInput(f"There is no descriptor {name[:80]!r} here. Use: {', '.join(offered)}.")
    return list(dict.fromkeys(wanted))
