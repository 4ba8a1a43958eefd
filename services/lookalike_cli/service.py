"""Commands for the service as a whole."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.common import client, json_option
from lookalike_cli.output import printable, say, show

if TYPE_CHECKING:
    from lookalike.schemas.service import Key, Worker

port_option = click.option(
    "--port", type=click.IntRange(1, 65_535), default=8420, show_default=True
)
_WORKERS = click.IntRange(0, 256)
extractors_option = click.option("--extractors", type=_WORKERS, default=1, show_default=True)
searchers_option = click.option("--searchers", type=_WORKERS, default=1, show_default=True)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@port_option
@extractors_option
@searchers_option
def up(paths: tuple[Path, ...], port: int, extractors: int, searchers: int) -> None:
    """Run the whole service on this machine until Ctrl-C, and watch the folders at each PATH."""
    from lookalike.settings import Settings
    from lookalike_cli.stack.launcher import launch

    folders = [path.expanduser().absolute() for path in paths]
    for folder in folders:  # before a start that may take minutes
        if not folder.is_dir():
            kind = "is a file, not a folder" if folder.exists() else "does not exist"
            raise click.ClickException(printable(f"{folder} {kind}."))
    launch(Settings(), port, extractors, searchers, folders)


@click.group()
def autostart() -> None:
    """Keep the service running without a terminal, and after a reboot."""


@autostart.command()
@port_option
@extractors_option
@searchers_option
def on(**options: int) -> None:
    """Install `lookalike up`, with today's settings, as a service of yours, and start it."""
    from lookalike.local_stack import running_settings
    from lookalike.settings import Settings
    from lookalike_cli.stack.autostart import enable

    settings = Settings()
    was_running = running_settings(settings)
    note = enable(settings, [f"--{name}={value}" for name, value in options.items()])
    say(f"Lookalike is installed as a service. {note}")
    if was_running:
        say("If it also runs in a terminal, the service takes over when you stop it there.")
    say("`lookalike link` prints a link that signs you in.")


@autostart.command()
def off() -> None:
    """Stop the service and remove it. Your data stays."""
    from lookalike.settings import Settings
    from lookalike_cli.stack.autostart import disable

    disable(Settings())


@click.command()
def cut_log() -> None:
    """Set aside all that follows damage in Redis's log, so that `up` can start."""
    from lookalike.settings import Settings
    from lookalike_cli.stack import launcher

    launcher.cut_log(Settings())


@click.command()
def prepare() -> None:
    """Install ExifTool, and download and build the model. `up` does this by itself."""
    from lookalike import programs
    from lookalike.descriptors import SPECS
    from lookalike.settings import Settings

    settings = Settings()
    programs.install(settings.cache.absolute(), programs.EXIFTOOL)
    for name in settings.descriptors:
        SPECS[name].prepare(replace(settings.runtime(), tell=partial(say, err=True)))


@click.command()
@click.option("--key", is_flag=True, help="Print the API key instead.")
def link(key: bool) -> None:
    """Print a link that signs a browser in. It works for 24 hours."""
    from lookalike.client.transport import locate
    from lookalike.sign_in_link import sign_in_link

    url, api_key = locate(None, None)
    say(api_key if key else sign_in_link(url, api_key))


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show counts, queues and workers, and say what is wrong. Exits 1 if anything is."""
    found = client().status()
    workers = Counter(f"{it.role} ({it.device.upper()})" for it in found.workers)
    rows = [
        *(["Problem", problem] for problem in found.problems),
        ["Workers", ", ".join(f"{role}: {count}" for role, count in workers.items()) or "none"],
        *(["Searcher", _share(it)] for it in found.workers if it.role == "searcher"),
        ["Queued", f"{found.queued_images} images, {found.queued_jobs} jobs"],
        *(["Collection", f"{it.name}: {it.images} images"] for it in found.collections),
    ]
    show(found, as_json, rows)
    if found.problems:
        raise SystemExit(1)


def _share(searcher: Worker) -> str:
    held = ", ".join(searcher.collections) or "no collection"
    return f"{searcher.host}, process {searcher.pid}: holds {held}"


@common.listing_group
@json_option
def keys(as_json: bool) -> None:
    """List, create and revoke further API keys."""
    found = client().keys()
    rows = ([it.id, it.name, _rights(it), it.collection or "all collections"] for it in found)
    show(found, as_json, rows)


def _rights(key: Key) -> str:
    if key.storefront:
        return f"storefront for {', '.join(key.storefront.origins)}"
    return "read" if key.read_only else "write"


@keys.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can search and list, and change nothing.")
@click.option("-c", "--collection", help="Limit it to this collection.")
@click.option("--origin", "origins", multiple=True, help="A site whose pages may search with it.")
@click.option("--attribute", "attributes", multiple=True, help="One that those pages may see.")
@click.option("--per-minute", type=int, help="Their searches in all.  [default: 600]")
@click.option("--per-visitor", type=int, help="Searches a minute from one address.  [default: 60]")
@click.option("--thumbnail-seconds", type=int, help="Until an address expires.  [default: 3600]")
@json_option
def create(name: str, read_only: bool, collection: str | None, as_json: bool, **terms: Any) -> None:
    """Make a key and print it. It cannot be shown again.

    With --origin it is a storefront key: it only searches, and is safe to publish in a page.
    """
    if (storefront := common.given(**terms) or None) and not terms["origins"]:
        raise click.UsageError("A storefront key needs an --origin, as in https://shop.example.")
    issued = client().issue_key(
        name, read_only=read_only, collection=collection, storefront=storefront
    )
    show(issued, as_json, [[issued.key]])


@keys.command()
@click.argument("key_id")
def revoke(key_id: str) -> None:
    """Revoke a key by its id."""
    client().revoke_key(key_id)
