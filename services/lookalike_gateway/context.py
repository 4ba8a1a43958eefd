"""What every request works with."""

import socket
import time
from functools import cached_property
from typing import BinaryIO

from flask import current_app, request
from pydantic import BaseModel

from lookalike.errors import StillLoading, Unavailable
from lookalike.schemas.questions import Question
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.collection import Collection

_LOADING_SECONDS = 60


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._store = Store.connect(settings)

    @cached_property
    def store(self) -> Store:
        """Opened on first use, so that the gateway starts, and says 503, while a store is down."""
        self._store.open(self.settings.descriptors)
        return self._store


def gateway() -> Gateway:
    found: Gateway = current_app.extensions["lookalike"]
    return found


def store() -> Store:
    return gateway().store


def ask(
    question: Question, collection: Collection, body: BaseModel, attachment: BinaryIO | None = None
) -> bytes:
    """A searcher's answer, as JSON."""
    deadline = time.monotonic() + _LOADING_SECONDS
    while True:
        try:
            return store().broker.ask(
                question, collection.name, body.model_dump_json(), attachment, _has_left
            )
        except StillLoading as loading:
            if time.monotonic() > deadline:
                raise Unavailable(str(loading)) from loading
        time.sleep(0.1)
        if attachment:
            attachment.seek(0)


def _has_left() -> bool:
    """Whether the caller has closed its connection, as a browser does on each new search."""
    connection: socket.socket | None = request.environ.get("gunicorn.socket")
    try:
        return bool(connection and not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except BlockingIOError, TimeoutError:
        return False
    except OSError:
        return True
