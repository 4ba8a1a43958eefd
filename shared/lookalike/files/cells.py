"""How text and tags are spelled in a spreadsheet cell, in both directions."""

import re
from collections.abc import Iterable

FILE, TAGS, ATTRIBUTES, KEY, ID = "file", "tags", "attributes", "key", "lookalike_id"
BULK_TAGS = "bulk_tags"  # in an export: those of the tags that were accepted in bulk

# A spreadsheet set to another separator starts a new cell at a semicolon, tab or line break.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA_AHEAD = r"""(?=['"\s]*[=+\-@＝＋－＠]|'*[\t\r])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA_AHEAD)
_GUARDED = re.compile(_CELL_START + "'" + _FORMULA_AHEAD)
_TAG = re.compile(r' *"((?:[^"]|"")*)" *(?:;|\Z)|([^;\r\n]*)(?:[;\r\n]|\Z)')


def guard(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet could run as a formula."""
    return _UNGUARDED.sub("'", text)


def unguard(text: str) -> str:
    return _GUARDED.sub("", text)


def join_tags(tags: Iterable[str]) -> str:
    return ";".join('"' + tag.replace('"', '""') + '"' if _is_odd(tag) else tag for tag in tags)


def split_tags(cell: str) -> list[str]:
    """Tags stand between semicolons or on lines of their own; quotes keep a semicolon in a tag."""
    tags = []
    for match in _TAG.finditer(cell):
        quoted, plain = match.groups()
        if quoted is None:
            tags.append(plain)
        else:
            inner = quoted.replace('""', '"')
            tags.append(inner if _is_odd(inner) else f'"{quoted}"')
    return [tag.strip() for tag in tags if tag.strip()]


def _is_odd(tag: str) -> bool:
    return any(mark in tag for mark in ';"\r\n')
