"""What the parts of a collection's client share."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from lookalike.client.transport import Transport, segment
from lookalike.files.walking import as_text
from lookalike.schemas.base import Answer, Body

AnyPath = str | PathLike[str]
File = AnyPath | bytes


class Requests:
    def __init__(self, transport: Transport, name: str) -> None:
        self.name = name
        self._transport = transport
        self._path = f"/collections/{segment(name)}"

    def _call[A: Answer](
        self, line: str, answer: type[A], sent: Body | None = None, **options: Any
    ) -> A:
        return self._transport.call(line.replace(" ", f" {self._path}", 1), answer, sent, **options)


def listed(value: Any) -> Any:
    """Schemas take lists. A string is left to fail there, and is never split into letters."""
    return list(value) if isinstance(value, tuple | set | frozenset) else value


def as_part(file: File, opened: ExitStack) -> tuple[str, Any]:
    if isinstance(file, bytes):
        return "unnamed", file
    path = Path(file)
    return as_text(path.name), opened.enter_context(path.open("rb"))
