"""Commands for the descriptors on offer, and for the owner's own models."""

from pathlib import Path

import click

from lookalike_cli import common
from lookalike_cli.common import client, json_option
from lookalike_cli.output import say, show


@common.listing_group
@json_option
def descriptors(as_json: bool) -> None:
    """List the descriptors, and add or remove your own models."""
    found = client().descriptors()
    rows = (
        [
            it.name,
            f"{it.width} values",
            "pictures and words" if it.reads_text else "pictures",
            f"your own, version {it.version}" if it.own else "built in",
        ]
        for it in found
    )
    show(found, as_json, rows)


@descriptors.command()
@click.argument("name")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
def add(name: str, folder: Path, as_json: bool) -> None:
    """Add the ONNX model in FOLDER, once it has passed a trial on a known picture."""
    added = client().add_model(name, folder)
    use = f"lookalike collections set-descriptors default {name}"
    show(added, as_json, [[f"Added {name}, version {added.version}. To use it: {use}"]])
    if added.warning:
        say(added.warning, err=True)


@descriptors.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a model that no collection uses."""
    client().remove_model(name)
