"""The keyword lists of one file or sidecar, and what all of an image's lists say together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import unescape

from lookalike import tags as paths
from lookalike.limits import MAX_TAGS_PER_IMAGE
from lookalike.metadata.exiftool import Tags
from lookalike.tags import distinct, leaf, levels, tag_key, without

SUBJECT, HIERARCHY = "XMP-dc:Subject", "XMP-lr:HierarchicalSubject"
IPTC, WINDOWS, ACDSEE = "IPTC:Keywords", "EXIF:XPKeywords", "XMP-acdsee:Categories"
MEDIA_PRO, MICROSOFT = "XMP-mediapro:CatalogSets", "XMP-microsoft:LastKeywordXMP"
DIGIKAM = "XMP-digiKam:TagsList"
BAR_LISTS, SLASH_LISTS = (HIERARCHY, MEDIA_PRO), (DIGIKAM, MICROSOFT)
_PEOPLE = ("XMP-iptcExt:PersonInImage", "XMP-mwg-rs:RegionName", "XMP-MP:RegionPersonDisplayName")

# An export's notes, from which the next one tells what other programs have changed:
WRITTEN = "XMP-lookalike:Written"  # the keywords that it put into the lists
GUESSED = "XMP-lookalike:Guessed"  # those of them that were accepted in bulk
BESIDE = "XMP-lookalike:Beside"  # those that stood where it did not write: in the file, on faces
FOR = "XMP-lookalike:For"  # in an `a.xmp` that several files could claim, the type of its own
NOTES = (WRITTEN, GUESSED, BESIDE, FOR)

TAGS = (
    *(SUBJECT, IPTC, WINDOWS, ACDSEE, *BAR_LISTS, *SLASH_LISTS, *NOTES, *_PEOPLE),
    *("FileType", "XMPToolkit", "CodedCharacterSet"),
)

_BOOKKEEPING_ROOTS = ("darktable", "_Digikam_Internal_Tags_")
# What darktable's branch leaves in a file that has only the flat list.
_DARKTABLE_WORDS = {"darktable", "format", "changed", "exported", "printed", "local-copy"}
IPTC_KEYWORD_BYTES = 64


def one_line(keyword: str) -> str:
    """Without the characters that XML or a list of tags cannot hold."""
    return paths.tidy(re.sub(r"[\x00-\x1f\x7f\ufffe\uffff]+", " ", keyword))


def is_bookkeeping(path: str) -> bool:
    root, *below = levels(path)
    return root in _BOOKKEEPING_ROOTS and bool(below)


class Lists:
    """The lists of one file or sidecar. Programs repeat each keyword in several."""

    def __init__(self, tags: Tags) -> None:
        self.tags = tags
        self.written, self.guessed, self.beside = map(self.items, (WRITTEN, GUESSED, BESIDE))
        self.is_exported = bool(self.written or self.beside)
        self.file_type = tags.get("File:FileType", [""])[0]
        self.people = distinct(name for each in _PEOPLE for name in self.items(each))
        self.hierarchies = self._hierarchies()
        listed = distinct(path for each in self.hierarchies.values() for path in each)
        self.bookkeeping = [path for path in listed if is_bookkeeping(path)]
        self.listed = without(listed, self.bookkeeping)
        self.flat = self._flat(copies=[*listed, *self.written])

    def items(self, name: str) -> list[str]:
        values = self.tags.get(name, [])
        if name == WINDOWS:
            values = [word for value in values for word in value.split(";")]
        return [item for value in values if (item := one_line(value))]

    @property
    def keywords(self) -> list[str]:
        return distinct([*self.listed, *self.flat])

    def is_for(self, file: Lists | None) -> bool:
        return file is None or file.file_type in self.tags.get(FOR, [file.file_type])

    def dropped(self) -> list[str]:
        """What an export wrote, and another program has taken out of the lists that it knows."""
        if not self.written:
            return []
        kept = [self.hierarchies.get(HIERARCHY, []), *self.hierarchies.values()]
        implied = [paths.with_ancestors(each) for each in kept]
        subjects = {name for item in self.items(SUBJECT) for name in levels(tag_key(item))}
        dropped = [path for each in implied for path in without(self.written, each)]
        # Lightroom may keep a keyword out of the flat list, if it is marked as not for export.
        if self.tags.get("XMP-x:XMPToolkit", [""])[0].startswith("Adobe"):
            return dropped
        return dropped + [path for path in self.written if tag_key(leaf(path)) not in subjects]

    def _hierarchies(self) -> dict[str, list[str]]:
        found = {name: self.items(name) for name in BAR_LISTS if name in self.tags}
        if ACDSEE in self.tags:
            found[ACDSEE] = _assigned_categories(self.tags[ACDSEE][0])
        # A slash is part of the name in "AC/DC" if another list says so.
        known = [*self.items(SUBJECT), *self.written, *(p for each in found.values() for p in each)]
        by_slashes: dict[str, list[str]] = {}
        for path in distinct(known):
            by_slashes.setdefault(tag_key(path).replace("|", "/"), []).append(path)
        for name in SLASH_LISTS:
            if name in self.tags:
                found[name] = [
                    path
                    for item in self.items(name)
                    for path in by_slashes.get(tag_key(item), [paths.tidy(item.replace("/", "|"))])
                ]
        return found

    def _flat(self, copies: Sequence[str]) -> list[str]:
        """The words of the flat lists that repeat no level of a path."""
        words = self.items(SUBJECT)
        whole = [*words, *(name for path in copies for name in levels(path))]
        others = without(self.items(IPTC), whole)[:MAX_TAGS_PER_IMAGE]
        fragile = [it for it in whole if not it.isascii() or len(it) >= IPTC_KEYWORD_BYTES - 3]
        words += (it for it in others if not _is_damaged_copy(it, fragile[:MAX_TAGS_PER_IMAGE]))
        words += without(self.items(WINDOWS), (part for it in whole for part in it.split(";")))
        if "darktable" in words and not self.bookkeeping and "darktable" not in self.written:
            formats = words[words.index("format") + 1 :][:1] if "format" in words else []
            words = without(words, [*_DARKTABLE_WORDS, *(it for it in formats if len(it) <= 4)])
        words = paths.without_flat_copies(distinct(words))
        words = without(words, (name for path in copies for name in levels(path)))
        return [word for word in words if not is_bookkeeping(word)]


@dataclass(frozen=True)
class Said:
    """Whole paths, and those of them that are guesses."""

    keywords: list[str]
    guesses: list[str]

    @classmethod
    def of(cls, keywords: Iterable[str], guesses: Iterable[str]) -> Said:
        """Without what a longer path implies. A guess does not stand in for a person's word."""
        keywords = distinct(keywords)
        certain = without(keywords, guesses)
        guessed = without(paths.most_specific(keywords), certain)
        kept = {tag_key(path) for path in (*paths.most_specific(certain), *guessed)}
        return cls([path for path in keywords if tag_key(path) in kept], guessed)

    def agrees_with(self, other: Said) -> bool:
        pairs = (self.keywords, other.keywords), (self.guesses, other.guesses)
        return all({*map(tag_key, ours)} == {*map(tag_key, theirs)} for ours, theirs in pairs)


def standing(own: Sequence[Lists], others: Sequence[str] = ()) -> list[str]:
    """What stands beside the lists of `own`: the names of their faces, and `others`."""
    return distinct([*others, *(name for lists in own for name in lists.people)])


def said_by(file: Lists | None, sidecars: Sequence[Lists]) -> Said:
    """An image's keywords: those of all its lists, less what was removed from any since an export.

    Each program edits only the lists that it knows, so the others still hold stale copies.
    """
    said = _merged([file] if file else [], Said([], []))
    foreign = [lists for lists in sidecars if not lists.is_exported]
    said = _merged(foreign, said)
    exported = [lists for lists in sidecars if lists.is_exported]
    return _merged(exported, said, sees_all=file is not None)


def _merged(own: Sequence[Lists], others: Said, sees_all: bool = True) -> Said:
    if not own:
        return others
    beside = standing(own, others.keywords)
    listed = [path for lists in own for path in lists.keywords]
    removed, added = [], []
    for lists in own:
        removed += [*lists.dropped(), *without(lists.beside, lists.written)]
        removed += without(lists.beside, beside) if sees_all else []
        added += without(lists.keywords, lists.written)
    # The flat list of a file often holds the levels of a path that its sidecar spells out.
    flat_copies = (name for path in listed if "|" in path for name in levels(path))
    flat = [word for lists in own for word in lists.flat]
    loose = without([*flat, *beside], flat_copies)
    every = [*(path for lists in own for path in lists.listed), *loose]
    every += (path for path in beside if "|" in path)
    guessed = [*without(others.guesses, (path for lists in own for path in lists.written))]
    guessed += (path for lists in own for path in lists.guessed)
    return Said.of(without(every, without(removed, added)), guessed)


def _is_damaged_copy(word: str, whole: Sequence[str]) -> bool:
    """IPTC holds 64 bytes of a keyword, and often in a character set that lacks its letters."""
    if len(word.encode()) >= IPTC_KEYWORD_BYTES - 3:
        return any(each.startswith(word[:-1]) or _is_garbled(word, each) for each in whole)
    return any(_is_garbled(word, each) for each in whole)


def _is_garbled(word: str, whole: str) -> bool:
    """Whether `word` is `whole`, with other characters in place of those beyond ASCII."""
    if whole.isascii() or len(word) != len(whole):
        return False
    is_readable = all(ord(letter) > 0x24F for letter in word if not letter.isascii())
    if is_readable and "?" not in word:
        return False
    return all(
        ours == theirs or (not theirs.isascii() and (ours == "?" or not ours.isascii()))
        for ours, theirs in zip(word, whole, strict=True)
    )


def _assigned_categories(tree: str) -> list[str]:
    """ACDSee's list is nested XML in a string: `<Category Assigned="1">name</Category>`."""
    assigned, path = [], list[str]()
    for opening, name in re.findall(r"<Category( [^>]*)>([^<]*)|</Category>", tree):
        path = [*path, unescape(name)] if opening else path[:-1]
        if '"1"' in opening and (whole := one_line(paths.path_of(path))):
            assigned.append(whole)
    return assigned
