"""Commands that work on the stores themselves."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.errors import NotFound, Unavailable
from lookalike_cli.common import json_option
from lookalike_cli.output import progress_bar, say, show

if TYPE_CHECKING:
    from lookalike.maintenance import Problem
    from lookalike.storage import Store

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("target", type=_FOLDER)
@click.option("--verify", is_flag=True, help="Also read the files of earlier runs, and mend them.")
@click.option("--keep", type=click.IntRange(1), help="Then drop all but so many generations.")
@json_option
def backup(target: Path, verify: bool, keep: int | None, as_json: bool) -> None:
    """Add a dated generation to a backup folder. It copies only what is new."""
    from lookalike.maintenance.backup import backup

    store, _ = _connect()
    with progress_bar("Backing up") as advance:
        report = backup(store, target, advance, verify=verify, keep=keep)
    summary = (
        f"Backed up {report.images} images to {target}, copying {report.originals_copied} "
        f"originals ({report.bytes_copied / 1e6:.1f} MB)."
    )
    _finish(report, report.problems, summary, as_json)


@click.command()
@click.argument("folder", type=_FOLDER, required=False)
@json_option
def backups(folder: Path | None, as_json: bool) -> None:
    """List the generations in a backup folder, or else the local stack's daily ones."""
    from lookalike.local_stack import local_backups_folder
    from lookalike.maintenance import daily
    from lookalike.maintenance.folder import Folder
    from lookalike.settings import Settings

    paths = [folder] if folder else daily.folders(local_backups_folder(Settings()))
    found = [
        {"folder": path, "generation": it.name, "images": it.images, "pictures": it.pictures}
        for path in paths
        for it in Folder(path).generations()
    ]
    if not found:
        raise NotFound(f"{folder} holds no backup." if folder else "There is no daily backup yet.")
    found.sort(key=lambda it: str(it["generation"]))
    show(
        found, as_json, ([it["generation"], f"{it['images']} images", it["folder"]] for it in found)
    )


@click.command()
@click.argument("source", type=_FOLDER)
@click.option("--generation", default="", help="Its name or date. Default: the newest.")
@click.option("--skip-damaged", is_flag=True, help="Go on without originals that are damaged.")
@json_option
def restore(source: Path, generation: str, skip_damaged: bool, as_json: bool) -> None:
    """Fill a running, empty stack from a backup. If it is interrupted, run it again."""
    from lookalike.maintenance.restore import restore

    store, offered = _connect()
    with progress_bar("Restoring") as advance:
        report = restore(
            store, source, offered, advance, generation=generation, skip_damaged=skip_damaged
        )
    summary = f"Restored {report.images} images from the backup of {report.created}."
    _finish(report, report.problems, summary, as_json)


@click.command()
@click.option("--repair", is_flag=True, help="Make again whatever can be derived.")
@click.option(
    "--verify", is_flag=True, help="Also read the pictures that earlier checks have read."
)
@json_option
def check(repair: bool, verify: bool, as_json: bool) -> None:
    """Compare records, files, checksums and vectors. Exits 1 if a problem remains."""
    from lookalike.maintenance.check import check
    from lookalike.settings import Settings

    store, offered = _connect()
    with progress_bar("Checking") as advance:
        report = check(
            store, offered, advance, repair=repair, verify=verify, cache=Settings().cache
        )
    summary = f"Checked {report.images} images. Problems: {len(report.problems) or 'none'}."
    if repairable := sum(problem.repairable for problem in report.problems):
        summary += f" Repaired: {repairable}." if repair else f" --repair mends {repairable}."
    _finish(report, report.problems, summary, as_json)


def _connect() -> tuple[Store, list[str]]:
    """The stores that the environment names, or else the local stack's; and its descriptors."""
    from lookalike.local_stack import running_settings
    from lookalike.settings import Settings
    from lookalike.storage import Store

    own = Settings()
    settings = own if own.redis_url else running_settings(own)
    if not settings:
        raise Unavailable(
            f"No stack is running in {own.data}. Start one with `lookalike up`, "
            "or set LOOKALIKE_REDIS_URL and the LOOKALIKE_S3_ settings."
        )
    if own.url and not own.redis_url and own.url.rstrip("/") != settings.url:
        raise click.ClickException(
            f"LOOKALIKE_URL names {own.url}, but this command would reach the stores of the local "
            f"stack at {settings.url}. Unset it, or run the command where that service runs."
        )
    return Store.connect(settings), settings.descriptors


def _finish(report: object, problems: list[Problem], summary: str, as_json: bool) -> None:
    rows = (
        [
            "Repaired" if it.repaired else "Problem",
            it.collection or "",
            it.name or it.image or "",
            it.cause,
        ]
        for it in problems
    )
    show(report, as_json, rows)
    if not as_json:
        say(summary)
    if not all(problem.repaired for problem in problems):
        raise SystemExit(1)
