"""What may go with nothing lost, and how to say so in a few words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import get_args

from lookalike import limits
from lookalike.library.duplicates.families import Records, Scope, standing_of
from lookalike.library.duplicates.grouping import Group
from lookalike.library.duplicates.paths import Paths
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.duplicates import Choice, Settlement
from lookalike.storage.duplicates import Node
from lookalike.verdicts import Own, Trait, Verdict

# What is said of the lesser picture, and of the one to keep.
_WORDS: dict[Trait, tuple[str, str]] = {
    "smaller": ("smaller", "it has the most detail"),
    "enlarged": ("enlarged, with no more detail", "the larger file adds no detail"),
    "softer": ("less sharp", "it is the sharpest"),
    "compressed": ("more compressed", "it is the least compressed"),
    "resaved": ("saved again", "the other was saved from it"),
    "palette": ("in fewer colours", "it has all its colours"),
    "flattened": ("not transparent", "it has its transparency"),
    "transparent": ("partly transparent", ""),
    "mirrored": ("mirrored", ""),
    "turned": ("turned", ""),
    "wider": ("shows a little more at the edges", ""),
    "crop": ("a crop", "it is uncropped"),
    "bordered": ("has a border", "it has no border"),
    "grey": ("black and white", "it is in colour"),
    "retoned": ("lighter, darker or tinted", ""),
    "marked": ("has a caption or watermark", "it has no caption or watermark"),
    "developed": ("the same shot as the RAW file", "it is the RAW file"),
    "still": ("the same still, without that film", "it is a motion photo"),
    "exposure": ("a separate exposure", ""),
    "relit": ("in another light, so perhaps a separate exposure", ""),
    "detail": ("differs in a detail", ""),
    "frames": ("differs in a later frame or page", ""),
    "overlap": ("framed differently", ""),
    "tiny": ("too small to be sure of", ""),
    "unread": ("its file could not be compared", ""),
}
_OWN_FACTS = {
    "camera": "camera data",
    "taken": "capture time",
    "latitude": "place",
    "title": "title",
    "caption": "caption",
    "rating": "rating",
}
_LIKE_A_COPY = re.compile(r"\b(copy|copies|kopie|kopi|copie|copia|backup|old)\b|\(\d+\)", re.I)


@dataclass(frozen=True)
class Advice:
    reason: str
    kept: FileRecord
    notes: dict[Node, str] = field(default_factory=dict)
    spare: Sequence[FileRecord] = ()
    settlement: Settlement | None = None

    @property
    def bytes(self) -> int:
        """Uploads of the same bytes share one stored object."""
        stored = {
            it.stored: it.size for it in self.spare if it.stored not in (None, self.kept.stored)
        }
        return sum(stored.values()) + sum(it.size for it in self.spare if it.place)


def on_identical(
    record: ImageRecord, paths: Paths, may_go: Callable[[FileRecord], bool] | None = None
) -> Advice:
    """By default, any file may go that is not in the preferred folder."""
    merits: list[tuple[str, Callable[[FileRecord], bool]]] = [
        ("it is outside the folder", lambda it: not (may_go and may_go(it))),
        ("it is in the preferred folder", paths.is_preferred),
        ("it has a key", lambda it: bool(it.key)),
        ("it is the file on disk", lambda it: bool(it.place)),
        ("its name is not that of a copy", lambda it: not _LIKE_A_COPY.search(it.name)),
    ]
    kept, *others = sorted(
        record.identical_files,
        key=lambda file: ([not has(file) for _, has in merits], len(file.name), file.name),
    )
    deciding = (words for words, has in merits if has(kept) and not has(others[0]))
    spare = [
        file
        for file in others
        if (may_go(file) if may_go else not paths.is_preferred(file))
        and not (file.key or _contradict(file, kept))
    ]
    if may_go and may_go(kept):
        spare = []
    spare = spare[: limits.MAX_PAGE_SIZE]
    choices = [_choice(record, file) for file in spare]
    settlement = Settlement(keep=_choice(record, kept), spare=choices) if spare else None
    return Advice(next(deciding, "it has the shortest name"), kept, {}, spare, settlement)


def on_group(scope: Scope, group: Group[Node], records: Records) -> Advice:
    """Only the owner knows which side of a leak between two collections must go."""
    keeper, notes, spare = records[group.keeper], {}, list[ImageRecord]()
    for node, verdict in group.others.items():
        own = _what_only_it_has(records[node], keeper, scope.paths(node))
        notes[node] = ", ".join([*_described(verdict), *(own if group.kind == "copies" else ())])
        is_plain = group.kind == "copies" and set(verdict.traits).isdisjoint(get_args(Own))
        is_better = verdict.better == 1 and not verdict.is_slight
        if is_plain and not (
            own or is_better or scope.is_across or len(spare) == limits.MAX_PAGE_SIZE
        ):
            spare.append(records[node])
    settlement = Settlement(keep=_choice(keeper), spare=[*map(_choice, spare)]) if spare else None
    files = [file for record in spare for file in record.present_files]
    return Advice(_reason(scope, group, records), keeper.file, notes, files, settlement)


def _described(verdict: Verdict) -> list[str]:
    if verdict.kind != "copies":
        return [_WORDS[it][0] for it in verdict.traits] or ["another shot"]
    # What has befallen the lesser one is not said of the other.
    traits = [it for it in verdict.traits if verdict.better != 1 or it in ("mirrored", "turned")]
    return [_WORDS[it][0] for it in traits] or ["the same picture"]


def _what_only_it_has(record: ImageRecord, keeper: ImageRecord, paths: Paths) -> list[str]:
    files = record.present_files
    facts = (name for name in _OWN_FACTS if getattr(record.facts, name) is not None)
    own = [_OWN_FACTS[it] for it in facts if getattr(record.facts, it) != getattr(keeper.facts, it)]
    own += ["key"] * any(file.key for file in files)
    own += ["attributes"] * any(_contradict(file, keeper.file) for file in files)
    preferred = ["in the preferred folder"] * any(map(paths.is_preferred, files))
    return [f"has its own {name}" for name in own[:2]] + preferred


def _contradict(file: FileRecord, other: FileRecord) -> bool:
    """As two products that share a picture do."""
    held = {name.casefold(): value for name, value in other.attributes.items()}
    return any(held.get(name.casefold(), it) != it for name, it in file.attributes.items())


def _reason(scope: Scope, group: Group[Node], records: Records) -> str:
    own, reasons = standing_of(records[group.keeper], scope.paths(group.keeper)), []
    for node, verdict in group.others.items():
        other = standing_of(records[node], scope.paths(node))
        if verdict.better is None or verdict.is_slight:
            reasons += ["it has its camera data"] * (own.has_camera_data > other.has_camera_data)
            reasons += ["it is in the preferred folder"] * (own.is_preferred > other.is_preferred)
        if verdict.better == 0:
            reasons += [_WORDS[it][1] for it in verdict.traits if _WORDS[it][1]]
    usual = (
        "it is as good as any" if group.kind == "copies" else "it is the largest or the clearest"
    )
    return ", and ".join(list(dict.fromkeys(reasons))[:2]) or usual


def _choice(record: ImageRecord, file: FileRecord | None = None) -> Choice:
    name, folder = (file.name, file.folder) if file else (None, None)
    return Choice(id=record.id, version=record.row, name=name, folder=folder)
