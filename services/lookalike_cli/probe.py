"""A container's health check: `python -m lookalike_cli.probe ROLE` exits 0 if that role is up."""

import socket
import sys
from urllib.request import ProxyHandler, build_opener

from lookalike.settings import Settings
from lookalike.storage import Store


def is_up(role: str, settings: Settings) -> bool:
    if role == "gateway":
        with build_opener(ProxyHandler({})).open(f"{settings.url}/healthz", timeout=5):
            return True
    workers = Store.connect(settings).broker.workers()
    return any((worker.role, worker.host) == (role, socket.gethostname()) for worker in workers)


if __name__ == "__main__":
    sys.exit(0 if is_up(sys.argv[1], Settings()) else 1)
