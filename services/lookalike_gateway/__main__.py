"""Serves the gateway with gunicorn: `python -m lookalike_gateway HOST:PORT`."""

import sys

from flask import Flask
from gunicorn.app.base import BaseApplication

from lookalike.logs import log_as_json
from lookalike.settings import Settings
from lookalike_gateway.app import create_app


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, address: str, app: Flask) -> None:
        self._address = address
        self._app = app
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._address,
            "worker_class": "gthread",
            "threads": 64,  # requests mostly wait for a store or a searcher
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


if __name__ == "__main__":
    log_as_json()
    Server(sys.argv[1], create_app(Settings())).run()
