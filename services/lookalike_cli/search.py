"""The `search` command."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.output import say, show, with_confidence

if TYPE_CHECKING:
    from lookalike.schemas.search import Copy


@click.command()
@click.argument("image_or_words", nargs=-1)
@common.collection_option
@click.option("--text", help="Words, alone or with an image.")
@click.option("--like", multiple=True, metavar="ID", help="More like this stored image.")
@click.option("--unlike", multiple=True, metavar="ID", help="Less like this stored image.")
@click.option("-t", "--tag", "tags", multiple=True, help="Only images with this tag.")
@click.option("--without-tag", "without_tags", multiple=True, help="No images with this tag.")
@click.option("--where", multiple=True, callback=common.pairs, metavar="NAME=VALUE")
@click.option("--group-by", metavar="NAME", help="One result for each value of an attribute.")
@click.option("--crop", nargs=4, type=float, metavar="L T R B", help="A region, as fractions.")
@click.option("--copies", is_flag=True, help="Only verified copies of the image.")
@common.descriptor_option
@click.option("--metric", type=click.Choice(["euclidean", "cityblock"]))
@click.option("--strategy", type=click.Choice(["auto", "exact", "nearest-cluster"]))
@click.option("--method", type=click.Choice(["learned", "adaptive-threshold"]), help="For tags.")
@click.option("--top", type=int, help="Suggest exactly this many tags.")
@common.size_option
@common.offset_option
@common.json_option
def search(
    image_or_words: tuple[str, ...],
    collection: str,
    as_json: bool,
    where: list[list[str]],
    method: str | None,
    top: int | None,
    **query: Any,
) -> None:
    """Search by an image file, by words, or by both."""
    files = [argument for argument in image_or_words if _is_file(argument)]
    if len(files) > 1:
        raise click.UsageError("Give one image file. Add the others, and name them with --like.")
    words = [argument for argument in image_or_words if argument not in files]
    query["text"] = " ".join(filter(None, [query["text"], *words])) or None
    values = defaultdict(list)
    for name, value in where:
        values[name].append(value)
    found = common.connect(collection).search(
        *files,
        where=dict(values),
        annotate=common.given(method=method, top=top),
        **common.given(**query),
    )
    rows = (
        [f"{it.score:.3f}", it.name, _relation(it.match) if it.match else ", ".join(it.tags), it.id]
        for it in found.results
    )
    show(found, as_json, rows)
    if not as_json and not found.results:
        say("No copies." if query["copies"] else "No results.")
    if not as_json and found.annotations:
        say(f"Suggested tags: {with_confidence(found.annotations)}")
    if found.unindexed:
        say(f"{found.unindexed} images are still being extracted, and were left out.", err=True)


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


def _relation(match: "Copy") -> str:
    notes = {
        match.relation: True,
        "mirrored": match.mirrored,
        f"turned {match.rotation:g}°": bool(match.rotation),
        "altered": match.altered,
        "likely the original": match.likely_original,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
