"""The options with which any command filters."""

import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from lookalike_cli.output import say

if TYPE_CHECKING:
    from lookalike.schemas.filters import NamesUnknown

_CONDITION = re.compile(r"(.*?)(>=|<=|!=|\^=|[=<>])(.*)", re.DOTALL)
_OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "^=": "prefix"}
_FORMS = "NAME=VALUE, or with != > >= < <= or ^= (starts with); NAME (has one); !NAME (has none)"

_OPTIONS = [
    click.option("-t", "--tag", "tags", multiple=True, help="Only images with this tag."),
    click.option("--without-tag", "without_tags", multiple=True, help="No images with this tag."),
    click.option("--untagged", is_flag=True, help="Only images with no tag."),
    click.option("--where", multiple=True, metavar="CONDITION", help=f"On an attribute: {_FORMS}."),
    click.option(
        "--fact", multiple=True, metavar="CONDITION", help="On a fact, as country=Denmark."
    ),
    click.option("--taken", metavar="DATES", help="As 2012-05, 2008..2012, 2008.. or ..2012."),
    click.option("--folder", metavar="NAME", help="Only files below this folder."),
]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `filters`: the fields of a `Filter` that were given."""

    @wraps(command)
    def run(where: list[str], fact: list[str], taken: str | None, **options: Any) -> None:
        fields = {name: options.pop(name) for name in ("folder", "untagged")}
        fields |= {name: list(options.pop(name)) for name in ("tags", "without_tags")}
        fields["where"] = _conditions("--where", where)
        fields["facts"] = _conditions("--fact", [*fact, *_date_conditions(taken)])
        command(filters={name: value for name, value in fields.items() if value}, **options)

    decorated: Callable[..., None] = run
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def warn_of_unknown(answer: NamesUnknown) -> None:
    from lookalike.schemas.facts import Facts

    for name in answer.unknown:
        near = " or ".join(answer.near.get(name, []))
        advice = f" Did you mean {near}?" if near else ""
        if name in Facts.model_fields:
            advice += f" For the {name} that the files themselves hold, use --fact."
        say(f"No image has the attribute {name}.{advice}", err=True)


def _date_conditions(dates: str | None) -> list[str]:
    if dates is None:
        return []
    first, dots, last = dates.partition("..")
    if not (dots and (first or last)):
        return [f"taken={dates}"]
    return [f"taken{sign}{date}" for sign, date in ((">=", first), ("<=", last)) if date]


def _conditions(option: str, texts: list[str]) -> dict[str, Any]:
    """Several values for one name are alternatives. Several comparisons must all hold."""
    values: dict[str, list[Any]] = {}
    operators: dict[str, dict[str, Any]] = {}
    for text in texts:
        found = _CONDITION.fullmatch(text)
        name, sign, value = found.groups() if found else (text.removeprefix("!"), "", "")
        if not (name := name.strip()):
            raise click.BadParameter(f"write it as {_FORMS}", param_hint=option)
        if sign == "=":
            values.setdefault(name, []).extend(_readings(value))
        elif sign == "!=":
            operators.setdefault(name, {}).setdefault("not", []).extend(_readings(value))
        elif sign:
            operators.setdefault(name, {})[_OPERATORS[sign]] = value.strip()
        else:
            operators.setdefault(name, {})["exists"] = not text.startswith("!")
    if both := values.keys() & operators.keys():
        raise click.BadParameter(
            f"give {min(both)} either values or comparisons", param_hint=option
        )
    return values | operators


def _readings(typed: str) -> list[str | float]:
    """9.9 is also the number, which finds a sheet's 9.90. But 1.10 may be a version."""
    is_decimal = re.fullmatch(r"-?(0|[1-9]\d{0,9})\.\d{0,4}[1-9]", typed)
    return [typed, float(typed)] if is_decimal else [typed]
