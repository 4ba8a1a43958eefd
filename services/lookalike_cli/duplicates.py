"""The `duplicates` command."""

from itertools import count

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, json_option
from lookalike_cli.output import say, show

against_option = click.option("--against", metavar="COLLECTION", help="Look across the two.")


@common.listing_group
@collection_option
@against_option
@click.option("--last", is_flag=True, help="Show the last findings, and do not look again.")
@json_option
def duplicates(collection: str, against: str | None, last: bool, as_json: bool) -> None:
    """Find copies and similar shots, and suggest the one to keep. Deletes nothing."""
    images = connect(collection)
    if not last:
        common.wait(images.find_duplicates(against), "Comparing")
    found = images.duplicates(against=against, k=1_000)
    for offset in count(1_000, 1_000):
        if len(found.groups) < offset:
            break
        found.groups += images.duplicates(against=against, k=1_000, offset=offset).groups
    rows = (
        [
            f"{number} {group.kind}" if place == 0 else "",
            "keep" if place == 0 else "",
            f"{image.collection}: {image.name}" if against else image.name,
            f"{image.width}x{image.height}",
            image.id,
        ]
        for number, group in enumerate(found.groups, 1)
        for place, image in enumerate(group.images)
    )
    show(found, as_json, rows)
    if not (as_json or found.groups):
        say("No duplicates." if found.found else "Duplicates have not been looked for yet.")


@duplicates.command()
@click.argument("ids", nargs=-1, required=True)
@collection_option
@against_option
def dismiss(ids: tuple[str, ...], collection: str, against: str | None) -> None:
    """Remember that these images are not duplicates of each other."""
    connect(collection).not_duplicates(ids, against)
