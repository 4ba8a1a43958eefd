"""Serves the gateway with gunicorn: `python -m lookalike_gateway HOST:PORT`."""

import resource
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from lookalike.errors import Conflict, Unavailable
from lookalike.logs import log_as_json
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.requirements import check_servers
from lookalike_gateway.app import create_app

# Made as they are needed. Most wait for a store, a searcher or a slow client.
_THREADS = 1_000
_OPEN_FILES = 10_240  # the most that macOS grants


class Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn's own waits for a silent client for ever, and closes its socket in the main loop."""

    def handle(self, conn: Any) -> Any:
        limit = struct.pack("ll", self.app.settings.stall_seconds, 0)
        for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            conn.sock.setsockopt(socket.SOL_SOCKET, direction, limit)
        stays_open = super().handle(conn)
        if not stays_open:
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)  # leaves the main loop nothing to wait for
        return stays_open


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, address: str, settings: Settings) -> None:
        self.settings = settings
        self._address = address
        self._app = create_app(settings)
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._address,
            "worker_class": Worker,
            "threads": _THREADS,
            "worker_connections": 2 * _THREADS,
            "limit_request_line": 8_190,
            "keepalive": 75,
            "graceful_timeout": 2,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


def main(address: str) -> None:
    log_as_json()
    settings = Settings()
    try:
        with suppress(Unavailable):  # it starts all the same, and says 503
            check_servers(settings, Store.connect(settings))
    except Conflict as error:
        raise SystemExit(str(error)) from error
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    Server(address, settings).run()


if __name__ == "__main__":
    main(sys.argv[1])
