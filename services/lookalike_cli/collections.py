"""Commands for collections and their clusters."""

from typing import Any

import click

from lookalike_cli import common
from lookalike_cli.common import client, connect, json_option
from lookalike_cli.output import say, show


@common.listing_group
@json_option
def collections(as_json: bool) -> None:
    """List, create and delete collections."""
    found = client().collections()
    rows = []
    for it in found:
        rows.append([it.name, f"{it.images} images", ",".join(it.descriptors)])
        if it.changeover:
            left, serving = it.changeover.images_left, it.changeover.default
            rows[-1][-1] += f" ({serving} answers until {left} more are described)"
    show(found, as_json, rows)


@collections.command()
@click.argument("name")
@click.option("--descriptors", help="Separated by commas. Default: the built-in ones.")
def create(name: str, descriptors: str | None) -> None:
    """Create a collection."""
    client().create_collection(name, _names(descriptors) if descriptors else None)


@collections.command("set-descriptors")
@click.argument("name")
@click.argument("descriptors")
def set_descriptors(name: str, descriptors: str) -> None:
    """Change a collection's descriptors. New ones are extracted in the background.

    DESCRIPTORS is the whole list, separated by commas. The former ones answer until the new ones
    are complete, and one that is left out then loses its vectors.
    """
    connect(name).set_descriptors(_names(descriptors))


@collections.command()
@click.argument("name")
@click.confirmation_option(prompt="Put the collection in the trash?")
def delete(name: str) -> None:
    """Put a collection in the trash. `lookalike trash restore-collection` brings it back."""
    connect(name).drop()


@click.command()
@click.option("-c", "--collection", help="Default: every collection.")
@click.option("-k", type=int, help="How many clusters. Default: chosen from the size.")
@json_option
def recluster(collection: str | None, k: int | None, as_json: bool) -> None:
    """Refit the clusters now."""
    refits = []
    for name in [collection] if collection else [it.name for it in client().collections()]:
        common.wait(connect(name).recluster(k), f"Refitting {name}")
        connect(name).images(k=1)  # fails at once if there is no searcher to wait for
        found = client(patience=120).collection(name).clusters(k=1)  # once a searcher has them
        refits.append({"collection": name, "version": found.version, "clusters": found.total})
    lines = (["{collection}: {clusters} clusters, version {version}".format(**it)] for it in refits)
    show(refits, as_json, lines)


@click.command()
@common.collection_option
@common.descriptor_option
@common.size_option
@common.offset_option
@json_option
def clusters(collection: str, as_json: bool, **page: Any) -> None:
    """List the clusters, largest first."""
    found = connect(collection).clusters(**page)
    rows = (
        [
            it.id,
            f"{it.size} images",
            ", ".join(it.tags) or it.name or "",
            ", ".join(one.name for one in it.typical),
        ]
        for it in found.clusters
    )
    show(found, as_json, rows)
    if not (as_json or found.version):
        say("There are no clusters yet. `lookalike recluster` makes them.")


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",")]
