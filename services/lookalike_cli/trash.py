"""Commands that delete, restore and undo."""

import re
from datetime import datetime
from typing import Any

import click

from lookalike_cli import common
from lookalike_cli.common import client, collection_option, connect, json_option
from lookalike_cli.filters import filter_options, warn_of_unknown
from lookalike_cli.output import say, show


@click.command()
@click.argument("typed", metavar="IMAGE...", nargs=-1)
@click.option("--key", "keys", multiple=True, help="The file with this key.")
@filter_options
@collection_option
def delete(
    typed: tuple[str, ...], keys: tuple[str, ...], filters: dict[str, Any], collection: str
) -> None:
    """Put images in the trash. IMAGE is an id, or the path of one file, which stays on disk.

    A filter puts all the files that pass it there. `search` with the same filter lists them.
    """
    if bool(typed or keys) == bool(filters):
        raise click.UsageError("Name ids, files and --key, or else give a filter.")
    if filters:
        if not (deleted := connect(collection).delete_where(**filters)):
            warn_of_unknown(connect(collection).search(k=1, **filters))
        say(f"{deleted} deleted")
        return
    images, ids = connect(collection), {it for it in typed if re.fullmatch("[0-9a-f]{64}", it)}
    deleted = images.delete(*ids)
    lacking = [] if deleted == len(ids) else ["some of the ids"]
    singles: list[tuple[str, dict[str, Any]]] = [(it, {"keys": [it]}) for it in keys]
    singles += [(it, {"paths": [it]}) for it in typed if it not in ids]
    for name, asked in dict(singles).items():
        if images.delete(**asked):
            deleted += 1
        elif twins := "paths" in asked and images.look_up([common.image_id(name)]):
            lacking.append(f"{name} (its bytes are there as {twins[0].name}, id {twins[0].id})")
        else:
            lacking.append(name)
    if lacking:
        raise click.ClickException(
            f"{deleted} deleted; not in {collection!r}: {', '.join(lacking)}"
        )
    say(f"{deleted} deleted")


@common.listing_group
@collection_option
@common.size_option
@common.offset_option
@json_option
def trash(collection: str, as_json: bool, **page: Any) -> None:
    """List what was deleted in the last 30 days; restore it, or erase it for good."""
    found = connect(collection).trash(**page)
    rows = [[_day(it.deleted), "image", ", ".join(it.names), it.id] for it in found.images]
    rows += [[_day(it.created), "tag", ", ".join(it.tags), it.step] for it in found.tags]
    show(found, as_json, rows)
    if not (as_json or rows):
        say(f"The trash of {collection!r} is empty. `lookalike trash collections` lists those.")


@trash.command()
@click.argument("typed", metavar="ID...", nargs=-1, required=True, type=common.image_id)
@collection_option
def restore(typed: tuple[str, ...], collection: str) -> None:
    """Bring images or tags back, by the ids that `lookalike trash` lists."""
    images, ids = connect(collection), {it for it in typed if len(it) == 64}
    restored = images.restore(*ids)
    if restored < len(ids):
        raise click.ClickException(f"{restored} restored; the other ids are not in the trash.")
    say(f"{restored + sum(images.undo(it) for it in typed if it not in ids)} images restored")


@trash.command()
@collection_option
@click.confirmation_option(prompt="Erase what is in the trash? Nothing earlier can be undone then.")
def empty(collection: str) -> None:
    """Erase the deleted images and tags for good. No file in a watched folder is touched."""
    say(f"{connect(collection).empty_trash()} images erased")


@trash.command()
@json_option
def collections(as_json: bool) -> None:
    """List the deleted collections."""
    found = client().trashed_collections()
    show(
        found, as_json, ([_day(it.deleted), it.name, f"{it.images} images", it.id] for it in found)
    )


@trash.command("restore-collection")
@click.argument("typed", metavar="NAME_OR_ID")
@click.option("--as", "name", help="Under another name.")
def restore_collection(typed: str, name: str | None) -> None:
    """Bring a collection back, with its keys."""
    say(f"{client().restore_collection(_trash_id(typed), name).name} restored")


@trash.command("erase-collection")
@click.argument("typed", metavar="NAME_OR_ID")
@click.confirmation_option(prompt="Erase the collection for good?")
def erase_collection(typed: str) -> None:
    """Erase a deleted collection for good."""
    client().erase_collection(_trash_id(typed))


@click.command()
@click.argument("step", required=False)
@collection_option
@common.size_option
@json_option
def undo(step: str | None, collection: str, k: int, as_json: bool) -> None:
    """Undo a step, such as a rename. Without STEP, list those that can be undone."""
    if step:
        say(f"{connect(collection).undo(step)} images changed")
        return
    found = connect(collection).steps(k=k)
    rows = (
        [it.step, _day(it.created), it.kind, ", ".join(it.tags), it.to or "", f"{it.images} images"]
        for it in found.steps
    )
    show(found, as_json, rows)


def _trash_id(typed: str) -> str:
    """Of several with that name, the one deleted last."""
    return next((it.id for it in client().trashed_collections() if it.name == typed), typed)


def _day(when: int) -> str:
    return f"{datetime.fromtimestamp(when):%Y-%m-%d %H:%M}"
