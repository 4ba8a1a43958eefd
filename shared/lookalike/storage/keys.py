"""The names of Redis keys. What stands in braces decides on which node of a cluster a key lies."""


def collection_key(uid: str, part: str) -> str:
    return f"c:{{{uid}}}:{part}"


def stack_key(part: str) -> str:
    """For what belongs to no one collection."""
    return f"{{stack}}:{part}"


COLLECTIONS = stack_key("collections")  # name -> uid


def reference(uid: str, member: object) -> str:
    """How a queue refers to a row, a file or a job of one collection."""
    return f"{uid}:{member}"


def dereference(queued: str) -> tuple[str, str]:
    uid, _, member = queued.partition(":")
    return uid, member
