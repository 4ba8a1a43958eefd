"""The `duplicates` command."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, image_id, json_option
from lookalike_cli.output import progress_bar, say, show

if TYPE_CHECKING:
    from lookalike.client import Collection
    from lookalike.schemas.duplicates import Choice, Group, Settled

against_option = click.option("--against", metavar="COLLECTION", help="Look across the two.")
_PAGE = 1_000


@common.listing_group
@collection_option
@against_option
@click.option("--kind", type=click.Choice(["identical", "copies", "versions", "similar"]))
@click.option("--last", is_flag=True, help="Show what is known, and do not look again.")
@json_option
def duplicates(
    collection: str, against: str | None, kind: str | None, last: bool, as_json: bool
) -> None:
    """List identical files, copies, versions and similar shots, and the one to keep of each."""
    images = connect(collection)
    if not last:
        common.wait(images.find_duplicates(against), "Comparing")
    found = images.duplicates(against=against, kind=kind, k=_PAGE)
    for offset in range(_PAGE, found.total, _PAGE):
        found.groups += images.duplicates(against=against, kind=kind, k=_PAGE, offset=offset).groups
    rows = (
        [f"{number} {group.kind}" if place == 0 else "", *row]
        for number, group in enumerate(found.groups, 1)
        for place, row in enumerate(_rows(group, against))
    )
    show(found, as_json, rows)
    if not (as_json or found.groups):
        say("No duplicates." if found.found else "Duplicates have not been looked for yet.")


def _rows(group: Group, against: str | None) -> Iterator[list[str]]:
    spare = group.settlement.spare if group.settlement else []
    for image in group.images:
        listed = zip(image.files, image.paths, strict=True)
        for file, path in list(listed)[: None if group.kind == "identical" else 1]:
            is_kept = image is group.images[0] and file is image.files[0]
            is_spare = any(
                it.id == image.id
                and (not it.name or (it.name, it.folder) == (file.name, file.folder))
                for it in spare
            )
            yield [
                "keep" if is_kept else "spare" if is_spare else "",
                f"{image.collection}: {path}" if against else path,
                f"{image.width}x{image.height}",
                image.id,
                group.reason if is_kept else image.note,
            ]


@duplicates.command()
@collection_option
@json_option
def folders(collection: str, as_json: bool) -> None:
    """List the folders whose pictures are all in another folder too."""
    found = connect(collection).copied_folders(k=_PAGE)
    rows = (
        [it.path, f"is in {it.copy_of}", f"{it.files:,} files", _size(it.bytes)]
        for it in found.folders
    )
    show(found, as_json, rows)
    if not (as_json or found.folders):
        say("No folder is a copy of another.")


@duplicates.command()
@click.argument("keep")
@click.argument("spare", nargs=-1, required=True)
@collection_option
@json_option
def settle(keep: str, spare: tuple[str, ...], collection: str, as_json: bool) -> None:
    """Keep one picture, by id or path, in place of others. It gains their tags and names."""
    images = connect(collection)
    _report(images.settle(*(_choice(images, it) for it in (keep, *spare))), collection, as_json)


@duplicates.command()
@click.argument("kind", type=click.Choice(["identical", "copies"]))
@click.option("--folder", help="Give up the identical files in this folder, and no others.")
@click.option("--yes", is_flag=True, help="Do it. Without this, only the preview is shown.")
@collection_option
@json_option
def clear(
    kind: Literal["identical", "copies"],
    folder: str | None,
    yes: bool,
    collection: str,
    as_json: bool,
) -> None:
    """Settle all identical files, or all plain copies, as one step."""
    images = connect(collection)
    plan = images.settling_plan(kind, folder and _folder(folder))
    if not (yes and plan):
        show(
            plan, as_json, ([path, f"is replaced by {it.kept}"] for it in plan for path in it.spare)
        )
        files, size = sum(len(it.spare) for it in plan), sum(it.bytes for it in plan)
        advice = " Add --yes to settle them." if plan else ""
        say(f"{files:,} spare files, {_size(size)}.{advice}", err=True)
        return
    with progress_bar("Settling") as advance:
        done = images.settle_all(plan, lambda it: advance(it.images + len(it.refused), len(plan)))
    _report(done, collection, as_json)
    if done.refused:
        raise SystemExit(1)


@duplicates.command()
@click.argument("folder", required=False)
@click.option("--none", is_flag=True, help="Prefer no folder.")
@collection_option
def prefer(folder: str | None, none: bool, collection: str) -> None:
    """Show or name the folder whose files are to be kept."""
    images = connect(collection)
    if folder or none:
        images.prefer_folder(_folder(folder) if folder else None)
    say(images.duplicates(k=1).preferred_folder or "No folder is preferred.")


@duplicates.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--from", "rest", multiple=True, help="Set them apart from this image instead.")
@collection_option
@against_option
def dismiss(
    ids: tuple[str, ...], rest: tuple[str, ...], collection: str, against: str | None
) -> None:
    """Remember that these images are not duplicates of each other."""
    images = connect(collection)
    dismissal = images.not_duplicates(
        [*map(image_id, ids)], against, apart_from=[*map(image_id, rest)]
    )
    say(f"To undo: lookalike duplicates dismissals --undo {dismissal}", err=True)


@duplicates.command()
@click.option("--undo", metavar="ID", help="Let that one's images be duplicates again.")
@collection_option
@json_option
def dismissals(undo: str | None, collection: str, as_json: bool) -> None:
    """List what has been marked as not duplicates."""
    images = connect(collection)
    if undo:
        images.take_back_dismissal(undo)
        return
    found = images.dismissals(k=_PAGE)
    rows = (
        [
            it.id,
            f"{datetime.fromtimestamp(it.created):%Y-%m-%d}" if it.created else "",
            ", ".join(image.name for image in it.images),
            ", ".join(filter(None, [*(image.name for image in it.apart_from), it.against])),
        ]
        for it in found.dismissals
    )
    show(found, as_json, rows)


def _choice(images: Collection, typed: str) -> Choice:
    """An id means the whole image, and a path that one file of it."""
    from lookalike.schemas.duplicates import Choice

    image = images.get(found := image_id(typed))
    if found == typed or len(image.files) == 1:
        return Choice(id=image.id)
    there = [it for it in image.files if _folder(typed).endswith(f"/{it.name}")]
    if not there:
        raise click.ClickException(
            f"{typed} is none of {', '.join(it.name for it in image.files)}."
        )
    file = max(there, key=lambda it: len(it.name))
    return Choice(id=image.id, name=file.name, folder=file.folder)


def _folder(typed: str) -> str:
    """What exists here is a path on disk. Anything else is how names begin."""
    return str(Path(typed).absolute()) if Path(typed).exists() else typed


def _report(done: Settled, collection: str, as_json: bool) -> None:
    """Standard output has the paths that stay on disk, for other programs to take."""
    show(done, as_json, ([path] for path in done.left))
    for refusal in done.refused:
        say(f"Not settled: {refusal.cause}", err=True)
    moved = f" {len(done.held):,} were moved to .lookalike-held." if done.held else ""
    left = f" The {len(done.left):,} listed are still on disk." if done.left else ""
    say(f"{done.files:,} files are in the trash.{moved}{left}", err=True)
    if done.step:
        say(f"To undo: lookalike undo {done.step} -c {collection}", err=True)


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
