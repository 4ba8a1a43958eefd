"""The memory that decoding may take, judged from a file's header before any of it is taken."""

import mmap
import threading
from types import TracebackType
from typing import Self

from lookalike import limits
from lookalike.errors import TooLarge

_SMALL = 64 << 20  # a decoding that needs no more never waits

_turns = threading.Condition()
_reservations: list[int] = []


class Allowance:
    """One decoding's part of the budget that all threads share. One that needs more runs alone."""

    def __init__(self, file_bytes: int) -> None:
        self._file_bytes = file_bytes
        self._needed = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._release()

    def reserve(self, size: tuple[int, int], bytes_a_pixel: float) -> None:
        """Wait until there is room. Raises TooLarge for a tiny file that unpacks to a vast one."""
        needed = int(size[0] * size[1] * bytes_a_pixel)
        allowed = limits.DECODING_BYTES + limits.DECODING_BYTES_A_FILE_BYTE * self._file_bytes
        if needed > allowed:
            raise TooLarge(
                f"its {size[0]:,} x {size[1]:,} pixels would take {needed >> 20:,} MiB to decode;"
                f" the limit for a file of {self._file_bytes:,} bytes is {allowed >> 20:,} MiB"
            )
        self._release()
        self._needed = needed
        if needed > _SMALL:
            with _turns:
                _turns.wait_for(
                    lambda: (
                        not _reservations or sum(_reservations) + needed <= limits.DECODING_BYTES
                    )
                )
                _reservations.append(needed)

    def is_at_hand(self) -> bool:
        """Decoders that are refused memory report it as damage, so it is asked for once more."""
        try:
            mmap.mmap(-1, self._needed + _SMALL, flags=mmap.MAP_PRIVATE).close()
        except OSError, MemoryError:
            return False
        return True

    def _release(self) -> None:
        if self._needed > _SMALL:
            with _turns:
                _reservations.remove(self._needed)
                _turns.notify_all()
        self._needed = 0
