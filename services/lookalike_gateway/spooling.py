"""Receives the files of a request: uploads into one temporary file, and query images in memory."""

import hashlib
import io
import os
import tempfile
import threading
from functools import cached_property
from typing import IO, Any, cast

from flask import Request, current_app

from lookalike import limits
from lookalike.errors import TooLarge, Unavailable

_QUERY_BYTES = 2 * limits.MAX_FILE_BYTES  # of one request
_ALL_QUERY_BYTES = 2 * _QUERY_BYTES


class DiskSpool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.size = 0

    def append(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise Unavailable(f"The gateway cannot hold the upload in {folder}: {error}") from error
        self.size += len(data)

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)

    def close(self) -> None:
        self._file.raw.close()  # without another attempt at a write that failed


class MemorySpool:
    _lock = threading.Lock()
    _held = 0  # by all requests

    def __init__(self) -> None:
        self._content = bytearray()
        self.size = 0

    def append(self, data: bytes) -> None:
        if self.size + len(data) > _QUERY_BYTES:
            raise TooLarge(f"The images of a query hold at most {_QUERY_BYTES >> 20} MiB.")
        with self._lock:
            if MemorySpool._held + len(data) > _ALL_QUERY_BYTES:
                raise Unavailable("Too many large query images are under way.")
            MemorySpool._held += len(data)
        self._content += data
        self.size += len(data)

    def read(self, start: int, size: int) -> bytes:
        return bytes(self._content[start : start + size])

    def close(self) -> None:
        with self._lock:
            MemorySpool._held -= len(self._content)
        self._content.clear()


class Part(io.RawIOBase):
    """One file: a stretch of the request's spool, hashed as it arrives."""

    def __init__(self, spool: DiskSpool | MemorySpool) -> None:
        self._spool = spool
        self._start = spool.size
        self._at = 0
        self.size = 0
        self.sha256 = hashlib.sha256()

    def write(self, data: Any) -> int:
        self.size += len(data)
        if self.size <= limits.MAX_FILE_BYTES:  # the rest is passed over, for the next file's sake
            self.sha256.update(data)
            self._spool.append(data)
        return len(data)

    def read(self, size: int = -1) -> bytes:
        left = self.size - self._at
        data = self._spool.read(self._start + self._at, left if size < 0 else min(size, left))
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at


class SpoolingRequest(Request):
    max_form_parts = 3 * limits.MAX_FILES_PER_REQUEST + 10  # with two sidecars each
    max_form_memory_size = limits.MAX_JSON_BYTES

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        multipart = self.mimetype == "multipart/form-data"
        self.max_content_length = limits.MAX_REQUEST_BYTES if multipart else limits.MAX_JSON_BYTES

    @cached_property
    def _spool(self) -> DiskSpool | MemorySpool:
        """What is sent to a route that stores nothing never reaches a disk."""
        view = current_app.view_functions[self.endpoint or ""]
        stores_nothing = getattr(view, "access", "") in ("open", "storefront", "read")
        return MemorySpool() if stores_nothing else DiskSpool()

    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return cast(IO[bytes], Part(self._spool))

    def close(self) -> None:
        super().close()
        if "_spool" in vars(self):
            self._spool.close()
