"""What all records share."""

import hashlib
import secrets
import time
from typing import Any, Self

from pydantic import BaseModel


class Record(BaseModel, frozen=True):
    def but(self, **fields: Any) -> Self:
        """A copy with other values; lists are stored as tuples."""
        frozen = {key: tuple(new) if isinstance(new, list) else new for key, new in fields.items()}
        return self.model_copy(update=frozen)

    def as_stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def differs_from(self, other: Self) -> bool:
        return self is not other and self.as_stored() != other.as_stored()  # with ==, True equals 1


def blind(text: str) -> str:
    """Recognises a name again without keeping it readable."""
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def new_step() -> str:
    """The id of a change that can be undone. Ids sort by their time."""
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return f"{seconds}-{nanoseconds // 1_000:05x}{secrets.token_hex(2)}"


def time_of(step: str) -> int:
    return int(step.partition("-")[0])
