"""Commands for the vocabulary and for suggestions."""

from pathlib import Path
from typing import Any

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, json_option
from lookalike_cli.output import printable, say, show, with_confidence

_WHY_NONE = {
    "reviewed": "No suggestion is left to review.",
    "not-worked-out": "Not worked out yet. `lookalike tags suggest` does it now.",
    "no-such-tag": "There is no such tag. `lookalike tags` lists them.",
}


@common.listing_group
@collection_option
@json_option
def tags(collection: str, as_json: bool) -> None:
    """List, declare, move and delete tags; get and review suggestions."""
    counts = connect(collection).tags()
    show(counts, as_json, ([it.images, it.tag, ", ".join(it.synonyms)] for it in counts))


@tags.command()
@click.argument("names", nargs=-1)
@click.option(
    "--file",
    type=click.Path(path_type=Path),
    help="One tag a line, or a keyword list from Lightroom or darktable.",
)
@collection_option
def declare(names: tuple[str, ...], file: Path | None, collection: str) -> None:
    """Declare tags, so that they are suggested from their names alone."""
    from lookalike.files.keyword_lists import decoded

    text = decoded(file.read_bytes(), str(file)) if file else ""
    declared = [name for name in names if name.strip()]
    if not (declared or text.strip()):
        raise click.UsageError("Name the tags, or give a --file that has some.")
    images, count = connect(collection), len(declared)
    if text.strip():
        imported = images.import_keywords(text)
        common.wait(imported.task_id, "Reading names")
        count += imported.tags
    if declared:
        common.wait(images.declare_tags(declared), "Reading names")
    say(f"{count} declared")


@tags.command()
@collection_option
def export(collection: str) -> None:
    """Print the vocabulary as a keyword list for Lightroom or darktable."""
    lines = connect(collection).export_keywords().splitlines()
    text = "".join("\t".join(map(printable, line.split("\t"))) + "\n" for line in lines)
    click.echo(text.encode(), nl=False)  # UTF-8, whatever the terminal's encoding


@tags.command()
@click.argument("tag")
@click.argument("names", nargs=-1)
@click.option("--none", is_flag=True, help="Remove all its synonyms.")
@collection_option
def synonyms(tag: str, names: tuple[str, ...], none: bool, collection: str) -> None:
    """Set a tag's synonyms, in place of those that it had."""
    if bool(names) == none:
        raise click.UsageError("Name the synonyms, or say --none.")
    connect(collection).set_synonyms(tag, names)
    say(f"{len(names)} synonyms set")


@tags.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--under", help="Their new parent. Default: to the top.")
@collection_option
def move(names: tuple[str, ...], under: str | None, collection: str) -> None:
    """Move tags, with all below them, to another branch."""
    say(f"{connect(collection).move_tags(names, under)} images changed")


@tags.command()
@click.argument("old")
@click.argument("new")
@collection_option
def rename(old: str, new: str, collection: str) -> None:
    """Rename a tag on every image. The tags below it follow."""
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
    """Take tags, and all below them, off every image."""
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
    if found.state != "open" and not as_json:
        say(_WHY_NONE[found.state], err=True)


@tags.command()
@click.argument("tag", required=False)
@collection_option
@json_option
def trust(tag: str | None, collection: str, as_json: bool) -> None:
    """Tell how far each tag's suggestions can be trusted."""
    found = connect(collection).trust(tag)
    show(found, as_json, ([it.tag, it.summary] for it in found))
    if not (found or as_json):
        say(_WHY_NONE["not-worked-out"], err=True)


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
@click.argument("step", required=False)
@collection_option
@common.size_option
@common.offset_option
@json_option
def steps(step: str | None, collection: str, as_json: bool, **page: Any) -> None:
    """List the bulk steps that can be undone, newest first; or the images of one."""
    if step:
        tagged = connect(collection).images_of_bulk_step(step, **page)
        show(tagged, as_json, ([it.id, it.name] for it in tagged.images))
        return
    found = connect(collection).bulk_steps()
    rows = (
        [
            it.step,
            f"{it.images} images",
            "" if it.min_confidence is None else f"from {it.min_confidence:.0%}",
            ", ".join(it.tags[:3]) + (f" and {len(it.tags) - 3} more" if it.tags[3:] else ""),
        ]
        for it in found
    )
    show(found, as_json, rows)


@tags.command()
@click.argument("step")
@collection_option
def undo(step: str, collection: str) -> None:
    """Undo a bulk step, or a rename, move or deletion of tags."""
    say(f"{connect(collection).undo(step)} images changed")


@tags.command()
@collection_option
@common.size_option
@json_option
def review(collection: str, k: int, as_json: bool) -> None:
    """List the images whose review would teach most."""
    found = connect(collection).to_review(k)
    show(found, as_json, ([it.id, it.name, with_confidence(it.suggestions)] for it in found))
