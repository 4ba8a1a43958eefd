"""Commands for the vocabulary and for suggestions."""

from pathlib import Path
from typing import Any

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, json_option
from lookalike_cli.output import say, show, with_confidence


@common.listing_group
@collection_option
@json_option
def tags(collection: str, as_json: bool) -> None:
    """List, declare, rename and delete tags; get and review suggestions."""
    counts = connect(collection).tags()
    show(counts, as_json, ([it.images, it.tag] for it in counts))


@tags.command()
@click.argument("names", nargs=-1)
@click.option("--file", type=click.Path(path_type=Path), help="UTF-8 text, one tag a line.")
@collection_option
def declare(names: tuple[str, ...], file: Path | None, collection: str) -> None:
    """Declare tags, so that they are suggested from their names alone."""
    try:
        lines = file.read_text("utf-8-sig").splitlines() if file else []
    except UnicodeDecodeError as error:
        raise click.ClickException(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    declared = [name for name in (*names, *lines) if name.strip()]
    if not declared:
        raise click.UsageError("Name the tags, or give a --file that has some.")
    common.wait(connect(collection).declare_tags(declared), "Reading names")
    say(f"{len(declared)} declared")


@tags.command()
@click.argument("old")
@click.argument("new")
@collection_option
def rename(old: str, new: str, collection: str) -> None:
    """Rename a tag on every image."""
    say(f"{connect(collection).rename_tags([old], new)} images changed")


@tags.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--into", required=True, help="The tag that they all become.")
@collection_option
def merge(names: tuple[str, ...], into: str, collection: str) -> None:
    """Merge tags into one."""
    say(f"{connect(collection).rename_tags(names, into)} images changed")


@tags.command()
@click.argument("names", nargs=-1, required=True)
@collection_option
def delete(names: tuple[str, ...], collection: str) -> None:
    """Take tags off every image."""
    say(f"{connect(collection).delete_tags(names)} images changed")


@tags.command()
@collection_option
def suggest(collection: str) -> None:
    """Work out suggestions for every image."""
    images = connect(collection)
    common.wait(images.suggest(), "Suggesting")
    say(f"{images.suggestions(k=1).total} suggestions; `lookalike tags suggestions` lists them")


@tags.command()
@click.argument("tag", required=False)
@click.option("--min-confidence", default=0.0, help="From 0 to 1.")
@collection_option
@common.size_option
@common.offset_option
@json_option
def suggestions(collection: str, as_json: bool, **page: Any) -> None:
    """List the open suggestions, most confident first."""
    found = connect(collection).suggestions(**page)
    rows = (
        [f"{it.confidence:.0%}", it.tag, it.image.name, it.image.id] for it in found.suggestions
    )
    show(found, as_json, rows)


@tags.command()
@click.argument("tag", required=False)
@click.option("--min-confidence", type=float, required=True, help="From 0 to 1.")
@collection_option
@json_option
def accept(tag: str | None, min_confidence: float, collection: str, as_json: bool) -> None:
    """Accept suggestions in bulk. For a single one, use `lookalike edit`."""
    step = connect(collection).accept_suggestions(min_confidence, tag)
    show(step, as_json, [[f"{step.images} images tagged in the step {step.step}"]])


@tags.command()
@collection_option
@json_option
def steps(collection: str, as_json: bool) -> None:
    """List the bulk steps that can be undone, newest first."""
    found = connect(collection).bulk_steps()
    show(found, as_json, ([it.step, f"{it.images} images"] for it in found))


@tags.command()
@click.argument("step")
@collection_option
def undo(step: str, collection: str) -> None:
    """Undo a bulk step."""
    say(f"{connect(collection).undo(step)} images changed")


@tags.command()
@collection_option
@common.size_option
@json_option
def review(collection: str, k: int, as_json: bool) -> None:
    """List the images whose review would teach most."""
    found = connect(collection).to_review(k)
    show(found, as_json, ([it.id, it.name, with_confidence(it.suggestions)] for it in found))
