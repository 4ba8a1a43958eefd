"""Telling a disk that is away from files that were deleted. In doubt, it is away."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from lookalike.files.survey import Survey
from lookalike.records.base import blind
from lookalike.storage.folders import KnownSubfolder

_FEW = 3  # the last files of a folder may well be deleted, but hardly all of many


def find_offline(
    survey: Survey, known: Mapping[str, KnownSubfolder], vanished: Iterable[str]
) -> dict[str, str]:
    """The subfolders that hold vanished files and cannot be believed, with the cause for each."""
    losses = Counter(prefix for name in vanished for prefix in prefixes_of(name))
    filled = filled_subfolders(survey) if losses else set()
    offline: dict[str, str] = {}
    for prefix in sorted(losses):
        before, now = known.get(blind(prefix)), survey.subfolders.get(prefix)
        if any(above in offline for above in prefixes_of(prefix)):
            continue
        if prefix in survey.errors:
            offline[prefix] = survey.errors[prefix]
        elif not now:
            if before and before.is_attached and _parent(prefix) in survey.subfolders:
                offline[prefix] = "The disk or share that was here is not."
        elif prefix not in filled:
            is_replaced = before and before.inode != now.inode  # the bare mount point
            if is_replaced or (not prefix and losses[prefix] > _FEW):
                offline[prefix] = "It is empty, as when its disk or share is not mounted."
    return offline


def filled_subfolders(survey: Survey) -> set[str]:
    """Those with a file at any depth."""
    folders = {name[: name.rfind("/") + 1] for name in survey.stamps}
    return {prefix for folder in folders for prefix in prefixes_of(folder)}


def prefixes_of(name: str) -> Iterator[str]:
    """`a/b/c.jpg` and `a/b/` lie in the root, in `a/` and in `a/b/`."""
    yield ""
    yield from (name[: at + 1] for at, character in enumerate(name) if character == "/")


def _parent(prefix: str) -> str:
    return prefix[: prefix[:-1].rfind("/") + 1]
