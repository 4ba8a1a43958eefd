"""What commands print."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from lookalike.schemas.images import Annotation

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A file name or a tag must not be able to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def show(data: object, as_json: bool, rows: Iterable[Sequence[object]]) -> None:
    """Either the data as JSON, or the rows as a table."""
    if as_json:
        from pydantic_core import to_json

        click.echo(to_json(data, indent=2).decode())
        return
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def with_confidence(annotations: Iterable[Annotation]) -> str:
    return ", ".join(f"{it.tag} ({it.confidence:.0%})" for it in annotations)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    from tqdm import tqdm

    with tqdm(desc=title, unit="", leave=False, disable=None, smoothing=0.05) as bar:

        def advance(finished: int, total: int) -> None:
            bar.total = total
            bar.update(finished - bar.n)

        yield advance
