from typing import Any

import click

from lookalike.errors import LookalikeError
from lookalike_cli import (
    collections,
    duplicates,
    export,
    folders,
    images,
    maintenance,
    service,
    tags,
    trash,
)
from lookalike_cli.audit import audit
from lookalike_cli.descriptors import descriptors
from lookalike_cli.evaluate import evaluate
from lookalike_cli.output import printable
from lookalike_cli.search import facets, search


class _Commands(click.Group):
    """Shows every expected failure as one line."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (LookalikeError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        except ValueError as error:
            from pydantic import ValidationError

            from lookalike.schemas.base import explain

            if not isinstance(error, ValidationError):
                raise
            setting = "A LOOKALIKE_* setting is wrong. " if error.title == "Settings" else ""
            raise click.ClickException(setting + printable(explain(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lookalike")
def main() -> None:
    """Find images by example or by words, and tag new ones in your own vocabulary."""


for command in (
    service.up,
    service.autostart,
    service.cut_log,
    service.prepare,
    service.link,
    service.status,
    service.keys,
    folders.watch,
    folders.scan,
    folders.folders,
    images.add,
    images.images,
    images.edit,
    export.export,
    export.restore_hierarchy,
    trash.delete,
    trash.trash,
    trash.undo,
    search,
    facets,
    evaluate,
    tags.tags,
    duplicates.duplicates,
    audit,
    descriptors,
    collections.collections,
    collections.recluster,
    collections.clusters,
    maintenance.backup,
    maintenance.backups,
    maintenance.restore,
    maintenance.check,
):
    main.add_command(command)
