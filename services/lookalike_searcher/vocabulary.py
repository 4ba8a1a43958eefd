"""The tree of tags: its counts, what lies in a branch, and how far each tag can be trusted."""

from lookalike.files import keyword_lists
from lookalike.mirror.catalog import HELD, union
from lookalike.mirror.collection import Mirror
from lookalike.schemas.questions import Branches, Mentions, Nothing
from lookalike.schemas.tagging import (
    ExportedKeywords,
    TagChoice,
    TagCount,
    TagCounts,
    Trust,
    TrustLevel,
    Trusts,
)
from lookalike.storage import suggesting
from lookalike.tagging.hierarchy import lineage
from lookalike.tagging.trust import THRESHOLDS, Checks
from lookalike.tags import tag_key


def counts(mirror: Mirror, _: Nothing) -> TagCounts:
    catalog, vocabulary, found = mirror.catalog, mirror.vocabulary, []
    for key in vocabulary.keys:
        keyword, rows = vocabulary.keyword(key), union(catalog.postings_within(key, *HELD))
        suggested = [it for it in catalog.postings_within(key, "suggested") if it.detail != -1]
        found.append(
            TagCount(
                tag=keyword.tag,
                images=rows.intersection_cardinality(catalog.browsable),
                suggested=sum(len(it.rows) for it in suggested),
                suggested_itself=sum(len(it.rows) for it in suggested if it.key == key),
                declared=key in vocabulary.declared,
                synonyms=keyword.synonyms,
            )
        )
    return TagCounts(tags=sorted(found, key=lambda count: -count.images))


def keyword_list(mirror: Mirror, _: Nothing) -> ExportedKeywords:
    vocabulary = mirror.vocabulary
    return ExportedKeywords(text=keyword_lists.written(map(vocabulary.keyword, vocabulary.keys)))


def mentions(mirror: Mirror, asked: Branches) -> Mentions:
    branches, kinds = set(map(tag_key, asked.tags)), (*HELD, "rejected", "suggested")
    postings = [it for key in branches for it in mirror.catalog.postings_within(key, *kinds)]
    keys = (key for key in mirror.vocabulary.keys if not branches.isdisjoint(lineage(key)))
    return Mentions(rows=list(union(postings)), tags=list(map(mirror.spelling, keys)))


def trust(mirror: Mirror, asked: TagChoice) -> Trusts:
    table, known = suggesting.checks(mirror.collection), mirror.vocabulary.keys
    stored = {key: table.get(key) for key in [tag_key(asked.tag)]} if asked.tag else table.all()
    found = [
        _trust(mirror.spelling(key), Checks(**each.model_dump()))
        for key in known
        if (each := stored.get(key))
    ]
    return Trusts(tags=found)


def _trust(tag: str, checks: Checks) -> Trust:
    levels = [
        TrustLevel(min_confidence=percent / 100, suggested=right + wrong, right=right)
        for percent, right, wrong in zip(THRESHOLDS, checks.right, checks.wrong, strict=True)
    ]
    return Trust(
        tag=tag,
        examples=checks.examples,
        levels=levels,
        more_examples=checks.more_examples,
        summary=checks.in_words,
    )
