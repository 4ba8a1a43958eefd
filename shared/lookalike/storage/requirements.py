"""What Lookalike needs of the two Redis servers. Each service checks it when it starts."""

from contextlib import suppress

from lookalike.errors import Conflict, Unavailable
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.connection import Connection


def check_servers(settings: Settings, store: Store) -> None:
    if not settings.broker_url:
        raise Conflict(
            "LOOKALIKE_BROKER_URL is not set. Name a second Redis that writes nothing to disk, "
            "as queries and their images pass through it."
        )
    store.database.check_server()
    with suppress(Unavailable):  # uploads go on without it
        store.broker.check_server()


def check_durable(database: Connection) -> None:
    for server in database.masters():
        info = server.info()
        if info.get("aof_enabled") == "0" and info.get("connected_slaves") == "0":
            raise Unavailable(
                "Redis has no append-only file and no replica, so a restart would lose your work. "
                "Set `appendonly yes` and `appendfsync always`."
            )
