"""The `audit` command."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli import common
from lookalike_cli.common import collection_option, connect, json_option, offset_option
from lookalike_cli.output import say, show

if TYPE_CHECKING:
    from lookalike.schemas.audit import AuditFinding, Decision

# As in lookalike.schemas.audit, which is too slow to import for `--help`.
KINDS = ("wrong-tag", "missing-tag", "conflict", "leak", "blurred", "blank", "outlier")

kind_option = click.option("--kind", type=click.Choice(KINDS), help="Only findings of this kind.")
score_option = click.option("--min-score", type=click.FloatRange(0, 1), help="Only from this up.")


@common.listing_group
@collection_option
@kind_option
@score_option
@click.option("--split", help="The attribute that names the splits.  [default: split]")
@click.option("--last", is_flag=True, help="Show the last findings, and do not look again.")
@click.option("--afresh", is_flag=True, help="Bring back the findings that were dismissed.")
@click.option("-k", type=click.IntRange(1), help="How many.  [default: 50; with --json all]")
@offset_option
@json_option
def audit(
    collection: str, split: str | None, last: bool, afresh: bool, as_json: bool, **asked: Any
) -> None:
    """Find wrong and missing tags, leaks, outliers, and blurred and blank pictures."""
    images = connect(collection)
    if not last:
        common.wait(images.audit(**common.given(split=split), afresh=afresh), "Auditing")
    k = asked.pop("k") or (None if as_json else 50)
    found = images.findings(k, **common.given(**asked))
    rows = ([f"{it.score:.2f}", it.kind, it.image.name, _in_words(it)] for it in found.findings)
    show(found, as_json, rows)
    if not as_json:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in found.counts.items() if count)
        summary = f"In all: {counts}." if counts else "Nothing was found."
        say(summary if found.audited else "There has been no audit yet.", err=True)


def _in_words(finding: AuditFinding) -> str:
    tags = " -> ".join(filter(None, [finding.tag, finding.likelier]))
    copy = f"copy of {finding.other.name}" if finding.other else ""
    return "; ".join(filter(None, [tags, " and ".join(finding.splits), copy]))


def _deciding(decision: Decision, done: str) -> Callable[..., None]:
    @click.argument("images", nargs=-1, metavar="[IMAGE]...")
    @collection_option
    @kind_option
    @score_option
    @json_option
    def decide(images: tuple[str, ...], collection: str, as_json: bool, **asked: Any) -> None:
        if not (images or asked["kind"]):
            raise click.UsageError("Name the images, or a --kind of finding.")
        client, named = connect(collection), {*images, *map(common.image_id, images)}
        chosen = [
            it
            for it in client.findings(k=None, **common.given(**asked)).findings
            if not images or named & {it.id, *it.image.names}
        ]
        outcomes = client.decide(decision, chosen)
        show(outcomes, as_json, [])
        if not as_json:
            say(f"Findings {done}: {sum(it.findings for it in outcomes):,}")
            for step in filter(None, (it.step for it in outcomes)):
                say(f"To take it back: lookalike undo {step} -c {collection}")

    return decide


audit.command(
    "fix",
    help="Correct the tags, and move leaked, blurred, blank or outlying images to the trash. "
    "IMAGE is a name, a file or an id.",
)(_deciding("fix", "fixed"))
audit.command("dismiss", help="Mark findings as false, for later audits too.")(
    _deciding("dismiss", "dismissed")
)
