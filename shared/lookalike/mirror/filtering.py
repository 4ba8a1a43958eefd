"""What passes a filter, and how many of those images have each value."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from lookalike.finding import counts
from lookalike.finding.table import Selection
from lookalike.mirror.catalog import HELD, Catalog, Posting, as_bitmap, union
from lookalike.schemas.filters import Filter, NamesUnknown, near_names
from lookalike.tags import tag_key, with_ancestors

FACT = "facts."
_ATTRIBUTE = "attributes."


def select(catalog: Catalog, wanted: Filter) -> Selection:
    """Among the images that can be browsed, whether or not they have their vectors."""
    selection = catalog.table.select(wanted)
    if not (wanted.tags or wanted.without_tags or wanted.untagged):
        return selection
    rows = catalog.browsable - catalog.tagged if wanted.untagged else catalog.browsable
    for tag in wanted.tags:
        rows = rows & catalog.with_tag(tag)
    for tag in wanted.without_tags:
        rows = rows - catalog.with_tag(tag)
    return Selection(selection.rows & catalog.mask(rows)[: catalog.table.size], selection.files)


def groups(catalog: Catalog, name: str, selection: Selection) -> NDArray[np.uint64]:
    """By row: a number that images share with those of their group, or 0 if they stand alone."""
    table = catalog.table
    if selection.files is not None:
        return counts.groups(table, selection, name)
    return table.remembered(
        ("groups", name), lambda: counts.groups(table, table.select(Filter()), name)
    )


def unknown_names(catalog: Catalog, names: Iterable[str | None]) -> NamesUnknown:
    table = catalog.table
    unknown = [it for it in dict.fromkeys(names) if it and not table.has_attribute(tag_key(it))]
    in_use = [*filter(table.has_attribute, table.attributes)] if unknown else []
    near = {name: [table.spellings[key] for key in near_names(name, in_use)] for name in unknown}
    return NamesUnknown(unknown=unknown, near=near)


def attribute_meant(catalog: Catalog, by: str) -> str | None:
    """None if `by` names something else. A fact that no image has gives way to an attribute."""
    if by in ("tags", "folder", "attributes"):
        return None
    if by.removeprefix(FACT) in (*counts.DATES, *counts.FACTS):
        table, fact = catalog.table, "taken" if by in counts.DATES else by
        if by.startswith(FACT) or not table.has_attribute(by):
            return None
        with_fact = Filter.model_validate({"facts": {fact: {"exists": True}}})
        if table.select(with_fact).rows.any():
            return None
    return by.removeprefix(_ATTRIBUTE)


def count(
    catalog: Catalog, wanted: Filter, selection: Selection, by: str, most: int
) -> counts.Counts:
    """There may be more values than `most`."""
    table = catalog.table
    if by == "tags":
        rows = catalog.browsable if wanted.lets_all_pass else as_bitmap(selection.rows.nonzero()[0])
        return _count_tags(catalog, rows)
    if name := attribute_meant(catalog, by):
        work_out = partial(counts.of_attribute, table, selection, name, most)
    elif by == "folder":
        work_out = partial(counts.of_folders, table, selection, wanted.folder, most)
    elif by == "attributes":
        work_out = partial(counts.of_attribute_names, table, selection)
    else:
        work_out = partial(counts.of_fact, table, selection, by.removeprefix(FACT))
    return table.remembered((by, most), work_out) if wanted.lets_all_pass else work_out()


def _count_tags(catalog: Catalog, rows: BitMap) -> counts.Counts:
    paths: dict[str, tuple[str, list[Posting]]] = {}
    for key in sorted(catalog.keys_in_use()):
        for path in with_ancestors([catalog.spelling(key)]):
            paths.setdefault(tag_key(path), (path, []))[1].extend(catalog.postings(key, *HELD))
    found = (
        (path, union(within).intersection_cardinality(rows)) for path, within in paths.values()
    )
    return {path: images for path, images in found if images}
