"""The options and helpers that commands share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli.output import progress_bar

if TYPE_CHECKING:
    from lookalike.client import Client, Collection

collection_option = click.option(
    "-c", "--collection", default="default", show_default=True, help="The collection's name."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
size_option = click.option("-k", default=20, show_default=True, help="How many to list.")
offset_option = click.option("--offset", default=0, help="How many to skip.")
descriptor_option = click.option("-d", "--descriptor", help="Default: the collection's first.")


def client(patience: float = 3) -> Client:
    from lookalike.client import Client

    return click.get_current_context().with_resource(Client(patience=patience))


def connect(collection: str) -> Collection:
    return client().collection(collection)


def wait(task_id: str, title: str) -> None:
    with progress_bar(title) as advance:
        client().wait(task_id, lambda task: advance(task.finished, task.total))


def image_id(typed: str) -> str:
    """An id as it is, and for a file the id of its bytes."""
    from lookalike.files.folders import digest

    return (not re.fullmatch("[0-9a-f]{64}", typed) and digest(Path(typed))) or typed


def pairs(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[list[str]]:
    if any("=" not in text for text in texts):
        raise click.BadParameter("write it as NAME=VALUE", param=option)
    return [text.split("=", 1) for text in texts]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set, as fields of a request."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value not in (None, ())
    }


def listing_group(listing: Callable[..., None]) -> click.Group:
    """A group that runs `listing` when no subcommand is named, and else hands its options down."""

    @wraps(listing)
    def run(**options: Any) -> None:
        context = click.get_current_context()
        if context.invoked_subcommand is None:
            listing(**options)
        else:
            context.default_map = {context.invoked_subcommand: given(**options)}

    return click.group(invoke_without_command=True)(run)
