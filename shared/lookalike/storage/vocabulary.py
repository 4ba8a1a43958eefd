"""Tags that the owner has declared, whether or not any image has them."""

from collections.abc import Iterable

from lookalike.storage.collection import Collection
from lookalike.storage.connection import Command
from lookalike.storage.write import Write, stage_log
from lookalike.tags import distinct, tag_key


def declared(collection: Collection) -> dict[str, str]:
    """Spellings by key."""
    stored = collection.database.hash(collection.key("declared"))
    return {key: spelling.decode() for key, spelling in stored.items()}


def redeclare(
    collection: Collection, *, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> None:
    key = collection.key("declared")
    commands: list[Command] = [("HDEL", key, tag_key(tag)) for tag in remove]
    commands += [("HSET", key, tag_key(tag), tag) for tag in distinct(add)]
    write = Write(commands=commands)
    stage_change(collection, write)
    collection.commit(write)


def stage_change(collection: Collection, write: Write) -> None:
    """Have searchers and pages read the vocabulary again."""
    collection.count(write, vocabulary=1)
    stage_log(collection, write, [])
