"""Commands for watched folders."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.common import client, collection_option, connect, given, json_option
from lookalike_cli.output import say, show

if TYPE_CHECKING:
    from lookalike.schemas.folders import Folder, Pass

_LISTED_FAILURES = 20
_folder_argument = click.argument("typed", metavar="FOLDER")


def _settings(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--labels", type=click.Path(), help="A label sheet, which is followed too."),
        click.option(
            "--tags-from-folder/--no-tags-from-folder",
            default=None,
            help="Tag each image with its folder's name.",
        ),
        click.option(
            "--writable/--read-only",
            default=None,
            help="Whether Lookalike may change the folder when you ask it to. Default: not.",
        ),
        click.option(
            "--keep-in-step",
            type=click.Choice(["sidecars", "embed", "off"]),
            help="Write tags to a writable folder as they change, as `export` does.",
        ),
        click.option("--exclude", multiple=True, metavar="PATTERN", help="As in a .gitignore."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@collection_option
@_settings
@json_option
def watch(path: Path, collection: str, as_json: bool, **settings: Any) -> None:
    """Read a folder in place, and return when it is searchable. The service keeps it current."""
    _await(collection, connect(collection).watch(path, **given(**settings)), as_json, path)


@click.command()
@collection_option
@json_option
def scan(collection: str, as_json: bool) -> None:
    """Look for changes in the watched folders now, and return when they are searchable."""
    _await(collection, connect(collection).scan(), as_json)


@common.listing_group
@collection_option
@json_option
def folders(collection: str, as_json: bool) -> None:
    """List the watched folders, and manage them. FOLDER is a path or an id."""
    _show(connect(collection).folders(), as_json)


@folders.command("set")
@_folder_argument
@click.option("--path", type=click.Path(), help="Where the same folder is now.")
@collection_option
@_settings
@json_option
def change(typed: str, collection: str, as_json: bool, **settings: Any) -> None:
    """Change a folder's settings, or point it at its new path."""
    if settings["exclude"] == ("",):
        settings["exclude"] = []
    task = connect(collection).change_folder(_id(collection, typed), **given(**settings))
    _await(collection, task, as_json)


@folders.command()
@_folder_argument
@collection_option
@click.option("-k", default=1_000, show_default=True, help="How many to list.")
@common.offset_option
@json_option
def failures(typed: str, collection: str, as_json: bool, **page: Any) -> None:
    """List the files that could not be read. Each is tried again when it changes."""
    found = connect(collection).failures(_id(collection, typed), **page)
    show(found, as_json, ([it.name, it.cause] for it in found.failures))


@folders.command()
@_folder_argument
@collection_option
def remove(typed: str, collection: str) -> None:
    """Stop watching a folder. Its images go to the trash, and its files stay as they are."""
    changed = connect(collection).stop_watching(_id(collection, typed))
    say(f"{changed.images} images put in the trash. Watching the folder again brings them back.")


@folders.command("forget-missing")
@_folder_argument
@collection_option
def forget_missing(typed: str, collection: str) -> None:
    """Put the images whose files are missing or offline in the trash."""
    say(f"{connect(collection).forget_missing(_id(collection, typed)).images} images changed")


@folders.command("free-copies")
@_folder_argument
@collection_option
def free_copies(typed: str, collection: str) -> None:
    """Free the stored copies of files that were uploaded before the folder was watched."""
    say(f"{connect(collection).free_copies(_id(collection, typed)).images} copies freed")


def _id(collection: str, typed: str) -> str:
    path = str(Path(typed).expanduser().resolve())
    return next((it.id for it in connect(collection).folders() if it.path == path), typed)


def _await(collection: str, task_id: str, as_json: bool, path: Path | None = None) -> None:
    """Exits 1 if a file failed, or something is offline."""
    from tqdm import tqdm

    images = connect(collection)
    with tqdm(desc="Scanning", bar_format="{desc}", leave=False, disable=None) as line:

        def show_passes(_: object) -> None:
            if not line.disable and (passes := [*map(_passes, images.folders())]) and any(passes):
                line.set_description_str("; ".join(filter(None, passes)))

        client().wait(task_id, show_passes)
    found = images.folders()
    found = [it for it in found if path and it.path == str(path.expanduser().resolve())] or found
    for folder in found:
        failed = images.failures(folder.id, k=_LISTED_FAILURES).failures if folder.failed else []
        for problem in (*(f"Failed: {it.name}: {it.cause}" for it in failed), *folder.problems):
            say(problem, err=True)
        if folder.failed > len(failed):
            say(f"`lookalike folders failures {folder.id}` lists them all.", err=True)
    _show(found, as_json)
    if any(it.failed or it.offline or it.problems for it in found):
        raise SystemExit(1)


def _show(found: list[Folder], as_json: bool) -> None:
    show(found, as_json, ([it.id, it.path, ", ".join(_notes(it))] for it in found))
    if not (as_json or found):
        say("No folder is watched. `lookalike watch PATH` adds one.")


def _notes(folder: Folder) -> Iterator[str]:
    yield f"{folder.files:,} files"
    counts = {
        "failed": folder.failed,
        "missing": folder.missing,
        "also stored": folder.stored_copies,
    }
    yield from (f"{count:,} {kind}" for kind, count in counts.items() if count)
    in_step = f"kept in step ({folder.keep_in_step})" * (folder.keep_in_step != "off")
    yield from filter(None, ["writable" * folder.writable, in_step, _passes(folder)])
    yield from (f"{it.name} offline: {it.cause}".strip() for it in folder.offline)


def _passes(folder: Folder) -> str:
    def left(of: Pass, state: str) -> str:
        minutes = "" if of.seconds is None else f" (about {max(round(of.seconds / 60), 1)} min)"
        return f"{of.left:,} not {state} yet{minutes}"

    passes = ((folder.first_pass, "browsable"), (folder.second_pass, "searchable"))
    return ", ".join(left(*it) for it in passes if it[0].left)
