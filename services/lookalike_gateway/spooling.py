"""Receives uploads without holding them in memory, or a file descriptor for each."""

import hashlib
import io
import os
import tempfile
from contextlib import ExitStack
from functools import cached_property
from typing import IO, Any, cast

from flask import Request

from lookalike import limits
from lookalike.errors import Unavailable


class Part(io.RawIOBase):
    """One uploaded file: a stretch of the request's spool file, hashed as it arrives."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._start = spool.tell()
        self._at = 0
        self.size = 0
        self.sha256 = hashlib.sha256()

    def write(self, data: Any) -> int:
        self.size += len(data)
        if self.size <= limits.MAX_FILE_BYTES:  # the rest is passed over, for the next file's sake
            self.sha256.update(data)
            try:
                self._spool.write(data)
                self._spool.flush()
            except OSError as error:
                raise Unavailable(f"The gateway cannot spool the upload: {error}") from error
        return len(data)

    def read(self, size: int = -1) -> bytes:
        left = self.size - self._at
        wanted = left if size < 0 else min(size, left)
        data = os.pread(self._spool.fileno(), wanted, self._start + self._at)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at


class SpoolingRequest(Request):
    max_form_parts = limits.MAX_FILES_PER_REQUEST + 10
    max_form_memory_size = limits.MAX_JSON_BYTES

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        multipart = self.mimetype == "multipart/form-data"
        self.max_content_length = limits.MAX_REQUEST_BYTES if multipart else limits.MAX_JSON_BYTES
        self._cleanup = ExitStack()

    @cached_property
    def _spool(self) -> IO[bytes]:
        return self._cleanup.enter_context(tempfile.TemporaryFile())

    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return cast(IO[bytes], Part(self._spool))

    def close(self) -> None:
        super().close()
        self._cleanup.close()
