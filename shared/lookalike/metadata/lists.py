"""What an export puts into each keyword list of a file or sidecar."""

from collections.abc import Container, Iterable, Sequence
from html import escape

from lookalike.metadata.keywords import (
    ACDSEE,
    BAR_LISTS,
    BESIDE,
    GUESSED,
    HIERARCHY,
    IPTC,
    IPTC_KEYWORD_BYTES,
    SLASH_LISTS,
    SUBJECT,
    WINDOWS,
    WRITTEN,
    Lists,
    Said,
)
from lookalike.tags import SEPARATOR, distinct, levels, path_of, tag_key, with_ancestors, without


def lists_for(
    own: Lists, wanted: Said, beside: Sequence[str], in_use: Container[str] = ()
) -> dict[str, list[str]]:
    """The two lists that most programs read, the others that `own` has or are `in_use`, and notes.

    Programs stop at the first list that they find, so none may be left stale.
    """
    words = distinct(name for path in wanted.keywords for name in levels(path))

    def with_bookkeeping(name: str) -> list[str]:
        kept = own.hierarchies.get(name, [])
        return [*wanted.keywords, *without(kept, without(kept, own.bookkeeping))]

    subjects = own.items(SUBJECT)
    others = without(subjects, (name for path in own.bookkeeping for name in levels(path)))
    every = {
        SUBJECT: distinct([*words, *without(subjects, others)]),
        **{name: with_bookkeeping(name) for name in BAR_LISTS},
        **{
            name: distinct(path.replace(SEPARATOR, "/") for path in with_bookkeeping(name))
            for name in SLASH_LISTS
        },
        ACDSEE: [_categories(with_bookkeeping(ACDSEE))] if wanted.keywords else [],
        IPTC: [word for word in words if _fits_iptc(word, own)],
        WINDOWS: [joined] if (joined := ";".join(it for it in words if ";" not in it)) else [],
    }
    chosen = (it for it in every if it in (SUBJECT, HIERARCHY) or it in own.tags or it in in_use)
    notes = {WRITTEN: wanted.keywords, GUESSED: wanted.guesses, BESIDE: list(beside)}
    return {name: every[name] for name in chosen} | notes


def holds(own: Lists, lists: dict[str, list[str]]) -> bool:
    """Whether they are there already, in any order."""
    return all(set(own.tags.get(name, ())) - {""} == set(items) for name, items in lists.items())


def shows(own: Lists, wanted: Said) -> bool:
    """Whether every program finds just these keywords there, although no export wrote them."""
    hierarchies = [without(each, own.bookkeeping) for each in own.hierarchies.values()]
    return not (wanted.guesses or own.is_exported) and all(
        _implied(each) == _implied(wanted.keywords) for each in (own.keywords, *hierarchies)
    )


def iptc_encoding(own: Lists) -> str:
    """Declaring another character set would garble the other fields of the block."""
    return "utf-8" if "%G" in "".join(own.tags.get("IPTC:CodedCharacterSet", ())) else "cp1252"


def _fits_iptc(word: str, own: Lists) -> bool:
    try:
        return len(word.encode(iptc_encoding(own))) <= IPTC_KEYWORD_BYTES
    except UnicodeEncodeError:
        return False


def _implied(paths: Iterable[str]) -> set[str]:
    return set(map(tag_key, with_ancestors(paths)))


def _categories(paths: Sequence[str]) -> str:
    assigned, children = set(map(tag_key, paths)), dict[str, list[str]]()
    for path in with_ancestors(paths):
        children.setdefault(tag_key(path_of(levels(path)[:-1])), []).append(path)

    def below(parent: str) -> str:
        return "".join(
            f'<Category Assigned="{int(tag_key(path) in assigned)}">'
            f"{escape(levels(path)[-1], quote=False)}{below(path)}</Category>"
            for path in children.get(tag_key(parent), ())
        )

    return f"<Categories>{below('')}</Categories>"
