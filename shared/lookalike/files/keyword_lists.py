"""Keyword lists as Lightroom and darktable import and export them.

One keyword stands on each line, indented by one tab for each level. `{a synonym}` stands below its
keyword, and `[a category]` only groups others.
"""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.tags import ancestors, distinct, leaf, path_of, tag_key, tidy


@dataclass
class Keyword:
    tag: str
    synonyms: list[str] = field(default_factory=list)
    is_category: bool = False


def decoded(content: bytes, name: str) -> str:
    is_wide = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))  # Windows' "Unicode"
    try:
        return content.decode("utf-16" if is_wide else "utf-8")
    except UnicodeDecodeError as error:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def parse(text: str) -> list[Keyword]:
    """A parent comes before its children. Spaces serve as well as tabs, if they are used alike."""
    keywords: dict[str, Keyword] = {}
    above: list[tuple[int, Keyword]] = []  # the open branches, and how far each is indented
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if not (name := line.strip()):
            continue
        indent = len(line[: line.index(name)].expandtabs(8))
        while above and above[-1][0] >= indent:
            above.pop()
        if synonym := _inside(name, "{}"):
            if not above:
                raise BadInput(f"Line {number}: the synonym {name[:80]} is below no keyword.")
            _check_length(synonym, number)
            _, owner = above[-1]
            owner.synonyms = distinct([*owner.synonyms, synonym])
            continue
        category = _inside(name, "[]")
        tag = tidy(path_of([*(it.tag for _, it in above[-1:]), category or name]))
        _check_length(tag, number)
        keyword = keywords.setdefault(tag_key(tag), Keyword(tag))
        keyword.is_category |= bool(category)
        above.append((indent, keyword))
    return list(keywords.values())


def written(keywords: Iterable[Keyword]) -> str:
    """In alphabetical order. Ancestors that are not among the keywords are filled in."""
    by_key = {tag_key(it.tag): it for it in keywords}
    for keyword in list(by_key.values()):
        for ancestor in ancestors(keyword.tag):
            by_key.setdefault(tag_key(ancestor), Keyword(ancestor))
    children = defaultdict(list)
    for key in sorted(by_key):
        children[tuple(ancestors(key)[-1:])].append(key)

    def lines(parent: tuple[str, ...], margin: str) -> Iterable[str]:
        for key in children[parent]:
            keyword = by_key[key]
            name = " ".join(leaf(keyword.tag).split())
            # The format has no escapes, so brackets of the name's own go inside a further pair.
            is_bracketed = keyword.is_category or _inside(name, "[]") or _inside(name, "{}")
            yield f"{margin}[{name}]\n" if is_bracketed else f"{margin}{name}\n"
            yield from (f"{margin}\t{{{' '.join(it.split())}}}\n" for it in keyword.synonyms)
            yield from lines((key,), margin + "\t")

    return "".join(lines((), ""))


def _inside(name: str, pair: str) -> str:
    return name[1:-1].strip() if name[0] + name[-1] == pair else ""


def _check_length(text: str, line: int) -> None:
    if len(text) > limits.MAX_TAG_LENGTH:
        raise BadInput(
            f"Line {line}: a tag has at most {limits.MAX_TAG_LENGTH} characters, its whole path "
            f"included, and {text[:40]!r}... has {len(text)}."
        )
