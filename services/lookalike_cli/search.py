"""The commands that search, list and count."""

import json
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.filters import filter_options, warn_of_unknown
from lookalike_cli.output import say, show, with_confidence

if TYPE_CHECKING:
    from lookalike.schemas.search import Copy, Result, Results


@click.command()
@click.argument("image_or_words", nargs=-1)
@common.collection_option
@click.option("--text", help="Words, alone or with an image.")
@click.option("--like", multiple=True, metavar="ID", help="More like this stored image.")
@click.option("--unlike", multiple=True, metavar="ID", help="Less like this stored image.")
@click.option("--vector", type=click.File(), help="A file with a JSON list of numbers.")
@filter_options
@click.option("--looser", is_flag=True, help="Also show the looser matches.")
@click.option("--min-relevance", type=float, help="From 0 to 1. Default: 0.5, and 0 with --json.")
@click.option("--text-in", multiple=True, help="Only in: tags, title, caption, place or name.")
@click.option("--no-text-match", is_flag=True, help="Match words with the pictures alone.")
@click.option("--group-by", metavar="NAME", help="One result for each value of an attribute.")
@click.option("--sort", help="Of a listing: taken, name or added, or with a - in front.")
@click.option("--cursor", help="Go on after an earlier page of a listing.")
@click.option("--crop", nargs=4, type=float, metavar="L T R B", help="A region, as fractions.")
@click.option("--regions", is_flag=True, help="Also try parts of the image. Slower.")
@click.option("--copies", is_flag=True, help="Only verified copies of the image.")
@common.descriptor_option
@click.option("--metric", type=click.Choice(["euclidean", "cityblock"]))
@click.option("--strategy", type=click.Choice(["auto", "exact", "nearest-cluster"]))
@click.option("--method", type=click.Choice(["learned", "adaptive-threshold"]), help="For tags.")
@click.option("--top", type=int, help="Suggest exactly this many tags.")
@click.option("--with-vectors", is_flag=True, help="With --json: give each result its vector.")
@common.size_option
@common.offset_option
@common.json_option
def search(
    image_or_words: tuple[str, ...],
    collection: str,
    as_json: bool,
    filters: dict[str, Any],
    looser: bool,
    no_text_match: bool,
    vector: IO[str] | None,
    method: str | None,
    top: int | None,
    **query: Any,
) -> None:
    """Search by an image file, by words, or by both. With neither, list what passes the filters."""
    files = [argument for argument in image_or_words if _is_file(argument)]
    if len(files) > 1:
        raise click.UsageError("Give one image file. Add the others, and name them with --like.")
    words = [argument for argument in image_or_words if argument not in files]
    query["text"] = " ".join(filter(None, [query["text"], *words])) or None
    query["vector"] = _numbers(vector) if vector else None
    if no_text_match:
        query["text_in"] = []
    fields = filters | common.given(**query, annotate=common.given(method=method, top=top))
    found = common.connect(collection).search(files[0] if files else None, **fields)
    if as_json:
        show(found, as_json, [])
    elif found.total is None:
        _show_results(found, looser or query["min_relevance"] is not None, query["copies"])
    else:
        _show_listing(found)
    warn_of_unknown(found)
    if found.unindexed:
        say(f"{found.unindexed} images are still being extracted, and were left out.", err=True)


@click.command()
@click.argument("by", nargs=-1, required=True)
@common.collection_option
@filter_options
@click.option("-k", default=50, show_default=True, help="The most values to list for each.")
@common.json_option
def facets(by: list[str], collection: str, filters: dict[str, Any], k: int, as_json: bool) -> None:
    """Count the images that pass the filters.

    BY is year, month, day, camera, lens, city, region, country, rating, tags, folder, attributes,
    or the name of an attribute.
    """
    found = common.connect(collection).facets(*by, k=k, **filters)
    rows = [[name, it.value, it.count] for name, values in found.facets.items() for it in values]
    show(found, as_json, [*rows, ["images", "", found.total]])
    warn_of_unknown(found)


def _show_results(found: Results, looser: bool, copies: bool) -> None:
    from lookalike.schemas.search import LIKELY

    shown = [it for it in found.results if looser or it.relevance >= LIKELY]
    rows = ([f"{it.score:.3f}", it.name, _remark(it), it.id] for it in shown)
    show(found, False, rows)
    if len(shown) < len(found.results):
        say(f"No {'more ' if shown else ''}matches. For looser matches, add --looser.")
    elif not shown:
        say("No copies." if copies else "No results.")
    if found.annotations and shown:
        say(f"Suggested tags: {with_confidence(found.annotations)}")


def _show_listing(found: Results) -> None:
    rows = ([it.facts.taken or "-", it.name, ", ".join(it.tags), it.id] for it in found.results)
    show(found, False, rows)
    more = f" For the next ones, add --cursor {found.cursor}" if found.cursor else ""
    say(f"{len(found.results)} of {found.total} images.{more}" if found.total else "No results.")


def _numbers(file: IO[str]) -> object:
    try:
        return json.load(file)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON: {error}", param_hint="--vector") from error


def _is_file(argument: str) -> bool:
    """A mistyped file name must fail, not be searched for as words."""
    import mimetypes
    import os.path

    if os.path.isfile(argument):  # noqa: PTH113 - unlike Path.is_file, it takes any length
        return True
    looks_like_image = (mimetypes.guess_type(argument)[0] or "").startswith("image/")
    if looks_like_image or (Path(argument).suffix and "/" in argument and " " not in argument):
        raise click.UsageError(f"There is no file {argument}. To search for words, use --text.")
    return False


def _remark(result: Result) -> str:
    if result.region:
        return "at " + " ".join(f"{edge:.2f}" for edge in result.region)
    return _relation(result.match) if result.match else ", ".join(result.tags)


def _relation(match: Copy) -> str:
    notes = {
        match.relation: True,
        "mirrored": match.mirrored,
        f"turned {match.rotation:g}°": bool(match.rotation),
        "altered": match.altered,
        "likely the original": match.likely_original,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
