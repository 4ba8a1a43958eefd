"""Declaring tags, and changing the tree of them. Each change of the tree is one step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from lookalike import limits
from lookalike.errors import BadInput, NotFound, Unavailable
from lookalike.files import keyword_lists
from lookalike.files.keyword_lists import Keyword
from lookalike.library import steps
from lookalike.records import ImageRecord
from lookalike.records.base import new_step
from lookalike.schemas.base import Changed
from lookalike.schemas.questions import Mentions
from lookalike.storage import vocabulary
from lookalike.storage.collection import Collection
from lookalike.storage.steps import StepRecord, stage_step
from lookalike.storage.write import Write
from lookalike.tagging.hierarchy import lineage
from lookalike.tags import distinct, leaf, levels, moved, path_of, tag_key, tidy, without

DELETION = "delete-tags"

Ask = Callable[[Sequence[str]], Mentions]  # of a searcher: what lies in these branches
Rename = Callable[[str], str | None]  # None: deleted


def declare(collection: Collection, keywords: Sequence[Keyword], ask: Ask) -> None:
    """A tag that is known keeps its spelling and its synonyms, and so do its ancestors."""
    roots = distinct(levels(it.tag)[0] for it in keywords)
    spellings = {tag_key(tag): tag for tag in ask(roots).tags}

    def as_known(tag: str) -> str:
        known = (it for it in reversed(lineage(tag_key(tag))) if it in spellings)
        return next((moved(tag, key, spellings[key]) for key in known), tidy(tag))

    def plan(write: Write) -> None:
        known = vocabulary.watch(collection, write)
        joined = _joined((replace(it, tag=as_known(it.tag)) for it in keywords), known)
        if (total := len(known | joined)) > max(limits.MAX_DECLARED_TAGS, len(known)):
            raise BadInput(
                f"That would make {total:,} declared tags, and a collection has at most "
                f"{limits.MAX_DECLARED_TAGS:,}."
            )
        vocabulary.stage(collection, write, add=joined.values())

    collection.transact(plan)


def read_list(text: str) -> list[Keyword]:
    keywords = keyword_lists.parse(text)
    if not keywords:
        raise BadInput("The keyword list is empty.")
    return keywords


def set_synonyms(collection: Collection, tag: str, synonyms: Sequence[str], ask: Ask) -> Changed:
    """These replace the ones that it had. The tag is declared from then on."""
    key, step = tag_key(tag), new_step()
    spelling = next((it for it in require_known([tag], ask).tags if tag_key(it) == key), tidy(tag))

    def plan(write: Write) -> None:
        known = vocabulary.watch(collection, write)
        keyword = known.get(key) or Keyword(spelling)
        others = without(distinct(synonyms), [leaf(tag)])
        vocabulary.stage(collection, write, add=[replace(keyword, synonyms=others)])
        summary = StepRecord(
            kind="synonyms", tags=(keyword.tag,), fields=vocabulary.fields_of(known, [key])
        )
        stage_step(collection, write, step, summary)

    collection.transact(plan)
    return Changed(images=0, step=step)


def require_known(tags: Sequence[str], ask: Ask) -> Mentions:
    found = ask(tags)
    if not (found.rows or found.tags):
        raise NotFound(f"The collection has no tag {tags[0]!r}.")
    return found


def rename(collection: Collection, tags: Sequence[str], to: str, ask: Ask) -> Changed:
    """Give these branches the path `to`. Tags that then have the same path are merged."""
    summary = StepRecord(kind="rename-tags", tags=tuple(tags), to=tidy(to))
    return _regraft(collection, summary, dict.fromkeys(tags, to), ask)


def move(collection: Collection, tags: Sequence[str], under: str | None, ask: Ask) -> Changed:
    """Put these branches below another tag, or with None at the top."""
    above = [tidy(under)] if under else []
    for tag in tags:
        if under and tag_key(tag) in lineage(tag_key(under)):
            raise BadInput(f"{tag!r} cannot be moved into itself.")
    spellings = {tag_key(it): it for it in require_known(tags, ask).tags}
    paths = {tag: path_of([*above, leaf(spellings.get(tag_key(tag), tag))]) for tag in tags}
    summary = StepRecord(kind="move-tags", tags=tuple(tags), to=next(iter(above), None))
    return _regraft(collection, summary, paths, ask)


def delete(collection: Collection, tags: Sequence[str], ask: Ask) -> Changed:
    """With all that lies below them."""
    summary = StepRecord(kind=DELETION, tags=tuple(tags))
    return _regraft(collection, summary, dict.fromkeys(tags), ask)


def _regraft(
    collection: Collection, summary: StepRecord, paths: Mapping[str, str | None], ask: Ask
) -> Changed:
    """It reaches hidden images too, or they would bring the old names back with them."""
    found, new_name, step = require_known(list(paths), ask), _renaming(paths), new_step()
    for tag in found.tags:
        if len(new := new_name(tag) or "") > limits.MAX_TAG_LENGTH:
            raise BadInput(
                f"{tag!r} would get a path of {len(new)} characters, and a tag has at most "
                f"{limits.MAX_TAG_LENGTH}."
            )
    rows = [*found.rows, *collection.hidden_rows()]
    changed = steps.take(collection, summary, rows, lambda it: it.renamed(new_name), step)

    def redeclare(write: Write) -> bool:
        known = vocabulary.watch(collection, write)
        old = {key: it for key, it in known.items() if new_name(it.tag) != it.tag}
        staying = {key: it for key, it in known.items() if key not in old}
        renamed = (replace(it, tag=new) for it in old.values() if (new := new_name(it.tag)))
        added = _joined(renamed, staying)
        vocabulary.stage(collection, write, add=added.values(), remove=old)
        if old:
            fields = vocabulary.fields_of(known, [*old, *added])
            stage_step(collection, write, step, summary.but(fields=fields))
        return bool(old)

    was_declared = collection.transact(redeclare)
    _drop_late_suggestions(collection, found.tags, new_name, ask)
    return Changed(images=changed.images, step=step if changed.images or was_declared else None)


def _renaming(paths: Mapping[str, str | None]) -> Rename:
    """The lowest branch that holds a tag decides."""
    by_key = {tag_key(branch): to for branch, to in paths.items()}

    def new_name(tag: str) -> str | None:
        for branch in reversed(lineage(tag_key(tag))):
            if branch in by_key:
                return (to := by_key[branch]) and moved(tag, branch, to)
        return tag

    return new_name


def _drop_late_suggestions(
    collection: Collection, tags: Sequence[str], new_name: Rename, ask: Ask
) -> None:
    """A job may have suggested the old names meanwhile. From here on, its writes would fail."""
    kept = {tag_key(new) for tag in tags if (new := new_name(tag))}
    gone = {tag_key(tag) for tag in tags} - kept

    def without_gone(record: ImageRecord) -> ImageRecord:
        return record.but(suggested=[it for it in record.suggested if tag_key(it[0]) not in gone])

    with suppress(Unavailable):  # the step itself is done, and the next job clears them too
        collection.update(ask(tags).rows if gone else [], without_gone)


def _joined(keywords: Iterable[Keyword], known: Mapping[str, Keyword]) -> dict[str, Keyword]:
    joined: dict[str, Keyword] = {}
    for it in keywords:
        key = tag_key(it.tag)
        other = joined.get(key) or known.get(key) or it
        synonyms = distinct([*other.synonyms, *it.synonyms])
        spelling = joined[key].tag if key in joined else it.tag
        joined[key] = Keyword(spelling, synonyms, it.is_category or other.is_category)
    return joined
