"""Commands that take tags to other programs, and back."""

from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect
from lookalike_cli.filters import filter_options
from lookalike_cli.output import progress_bar, say, show

if TYPE_CHECKING:
    from lookalike.schemas.exchange import FileChange

_FILE_FORMATS = ("csv", "jsonl", "parquet", "txt")


@click.command()
@click.argument("typed", metavar="[TARGET]", type=click.Path(allow_dash=True), default="-")
@collection_option
@click.option(
    "--format",
    "form",
    type=click.Choice([*_FILE_FORMATS, "xmp"]),
    help="Default: xmp for a folder, else by the ending; csv on standard output.",
)
@filter_options
@click.option("--with-vectors", is_flag=True, help="In JSON Lines. Parquet always has them.")
@common.descriptor_option
@click.option("--embed", is_flag=True, help="Write into the files themselves, for Lightroom.")
@click.option("--dry-run", is_flag=True, help="Show what would change in a folder, and here.")
@click.option("--json", "as_json", is_flag=True, help="JSON Lines; for a folder, a JSON report.")
@click.option("--force", is_flag=True, help="Replace TARGET if it is a file that exists.")
def export(
    typed: str,
    collection: str,
    form: str | None,
    embed: bool,
    dry_run: bool,
    as_json: bool,
    force: bool,
    filters: dict[str, Any],
    **vectors: Any,
) -> None:
    """Write the tags to a file, or exchange them with a folder's keywords.

    The file is CSV, JSON Lines, Parquet with facts and vectors, or a .txt list of the files' names.

    The folder is the one that the images were added from, or are watched in. What other
    programs have changed there is taken in, and then the tags are written to sidecars.
    """
    form = form or _format_of(typed, as_json)
    if form == "xmp" and typed == "-":
        raise click.UsageError("Name the folder that the sidecars go into.")
    if form == "xmp" and (filters or any(vectors.values())):
        raise click.UsageError("Filters and vectors are for a file, not for a folder.")
    if form == "xmp":
        _exchange(collection, Path(typed), embed, dry_run, as_json)
    elif embed or dry_run:
        raise click.UsageError("--embed and --dry-run are for a folder of images.")
    elif typed != "-" and Path(typed).exists() and not force:
        raise click.ClickException(f"{typed} exists. Choose another name, or add --force.")
    else:
        _write_file(collection, typed, form, filters | vectors)


@click.command()
@collection_option
@click.option("--dry-run", is_flag=True, help="Only count the images that would change.")
def restore_hierarchy(collection: str, dry_run: bool) -> None:
    """Give flat tags the paths that their files have: `Odense` becomes `Denmark|Odense`."""
    changed = connect(collection).restore_hierarchy(dry_run)
    say(f"{changed.images} images {'would change' if dry_run else 'changed'}")
    if changed.step:
        say(f"To take it back: lookalike undo {changed.step} -c {quote(collection)}")


def _format_of(typed: str, as_json: bool) -> str:
    if Path(typed).is_dir():
        return "xmp"
    if typed.endswith("/"):
        raise click.UsageError(f"There is no folder {typed}. With --format xmp it is made.")
    ending = "jsonl" if as_json else "csv" if typed == "-" else Path(typed).suffix[1:].lower()
    if ending not in _FILE_FORMATS:
        endings = ", ".join(f".{it}" for it in _FILE_FORMATS)
        raise click.UsageError(f"{typed} is no folder and none of {endings}. Give --format.")
    return ending


def _write_file(collection: str, target: str, form: Any, asked: dict[str, Any]) -> None:
    import codecs
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as draft:  # so that an export that breaks off replaces nothing
        connect(collection).export_as(form, draft, **asked)
        # The byte order mark is for Excel, and would confuse the next program in a pipe.
        draft.seek(len(codecs.BOM_UTF8) if (target, form) == ("-", "csv") else 0)
        with click.open_file(target, "wb") as file:
            shutil.copyfileobj(draft, file)


def _exchange(collection: str, folder: Path, embed: bool, dry_run: bool, as_json: bool) -> None:
    with progress_bar("Exporting") as advance:
        report = connect(collection).export_to(folder, embed, dry_run, advance)
    for problem in report.problems:
        say(problem, err=True)
    lines = [line for change in report.changes for line in _described(change, dry_run)]
    lines.append(
        f"{report.written} {'to write' if dry_run else 'written'}, {report.unchanged} unchanged, "
        f"{report.untagged} untagged, {report.elsewhere} not in this folder"
    )
    if report.step:
        undo = f"lookalike undo {report.step} -c {quote(collection)}"
        lines.append(f"To take back the changes here: {undo}")
    show(report, as_json, ([line] for line in lines))
    if report.problems:
        raise SystemExit(1)


def _described(change: FileChange, with_writes: bool) -> Iterator[str]:
    def listed(added: list[str], removed: list[str]) -> str:
        return "; ".join([*(f"+{tag}" for tag in added), *(f"-{tag}" for tag in removed)])

    if here := listed(change.added_here, change.removed_here):
        yield f"{change.name}: here: {here}"
    if change.written and with_writes:
        on_disk = listed(change.added_on_disk, change.removed_on_disk) or "the same keywords"
        yield f"{change.name}: to {' and '.join(change.written)}: {on_disk}"
