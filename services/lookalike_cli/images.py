"""Commands that add, list and edit images."""

from pathlib import Path
from typing import Any

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, given, json_option
from lookalike_cli.output import progress_bar, say, show


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@collection_option
@click.option(
    "--labels", type=click.Path(path_type=Path), help="A sheet, or COCO, YOLO or Parquet labels."
)
@click.option("-t", "--tag", "tags", multiple=True, help="A tag for every image.")
@click.option("--tags-from-folder", is_flag=True, help="Tag each image with its folder's name.")
@json_option
def add(paths: tuple[Path, ...], collection: str, as_json: bool, **options: Any) -> None:
    """Add files and folders. Run again, it sends only what is missing."""
    from lookalike.errors import NotFound

    with progress_bar("Adding") as advance:
        try:
            report = connect(collection).add(*paths, progress=advance, **options)
        except NotFound as error:
            raise NotFound(f"{error} `lookalike collections create` makes one.") from error
    for failure in report.failed:
        say(f"Failed: {failure.name}: {failure.error}", err=True)
    for problem in (*report.problems, *report.notes):
        say(problem, err=True)
    summary = (
        f"{report.added} added, {report.duplicates} already there, {len(report.failed)} failed"
    )
    if report.passed_over:
        reasons = ", ".join(f"{count} {reason}" for reason, count in report.passed_over.items())
        summary += f"; passed over: {reasons}"
    show(report, as_json, [[summary]])
    if not report.complete:
        raise SystemExit(1)


@click.command()
@collection_option
@click.option("-t", "--tag", help="Only those with this tag.")
@click.option("--untagged", is_flag=True, help="Only those with no tag.")
@click.option("--key", "keys", multiple=True, help="Only the image with this key.")
@click.option("--cluster", type=int, help="Only the members of this cluster.")
@common.descriptor_option
@common.size_option
@common.offset_option
@json_option
def images(collection: str, as_json: bool, keys: tuple[str, ...], **page: Any) -> None:
    """List images, newest first."""
    from lookalike.schemas.images import Images

    if keys:
        keyed = connect(collection).look_up(keys=keys)
        found = Images(images=keyed, total=len(keyed))
    else:
        found = connect(collection).images(**given(**page))
    show(found, as_json, ([it.id, it.name, ", ".join(it.tags)] for it in found.images))


@click.command()
@click.argument("image_id", metavar="IMAGE", type=common.image_id)
@collection_option
@click.option("--add", "add_tags", multiple=True, help="Add a tag, or accept a suggestion.")
@click.option("--remove", "remove_tags", multiple=True, help="Remove a tag.")
@click.option("--reject", "reject_tags", multiple=True, help="Reject a suggestion.")
@click.option("--unreject", "unreject_tags", multiple=True, help="Take a rejection back.")
@click.option("--set", "attributes", multiple=True, callback=common.pairs, help="NAME=VALUE")
@click.option("--unset", "remove_attributes", multiple=True, help="Remove an attribute.")
@click.option("--file", metavar="KEY_OR_NAME", help="Change the attributes of this file only.")
@json_option
def edit(
    image_id: str, collection: str, as_json: bool, attributes: list[list[str]], **changes: Any
) -> None:
    """Change an image's tags and attributes, and show it. IMAGE is its id, or its file."""
    image = connect(collection).edit(image_id, set_attributes=dict(attributes), **given(**changes))
    rows = [("names", image.names), ("tags", image.tags), ("rejected", image.rejected_tags)]
    rows += [(name, [str(value)]) for name, value in image.attributes.items()]
    show(image, as_json, ([title, ", ".join(values)] for title, values in rows))
