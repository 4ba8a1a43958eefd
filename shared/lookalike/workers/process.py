"""The life of a worker process. It is stopped as it would crash: all that matters is stored."""

import logging
import os
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery.worker.consumer import Consumer

from lookalike.descriptors.sessions import device
from lookalike.errors import LookalikeError, Unavailable
from lookalike.logs import log_as_json
from lookalike.schemas.service import Role, Worker
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.broker import QUEUES, queue_of
from lookalike.storage.migration import migrate
from lookalike.storage.requirements import check_servers
from lookalike.workers.deafness import Deafness
from lookalike.workers.patience import every, patiently

log = logging.getLogger(__name__)

Handler = Callable[..., None]

OWN_ID = secrets.token_hex(6)


class _Consumer(Consumer):  # type: ignore[misc]
    """Celery's own pauses ever longer, up to 30 s, between its attempts to reach the broker."""

    def ensure_connected(self, conn: Any) -> Any:
        return conn.ensure_connection(interval_start=0.5, interval_step=0)


def run(role: Role, start: Callable[[Settings, Store], Handler]) -> None:
    """`start` sets the worker up, and returns what handles its Celery messages."""
    log_as_json()
    settings = Settings()
    store = Store.connect(settings)
    me = Worker(
        id=OWN_ID,
        role=role,
        host=socket.gethostname(),
        pid=os.getpid(),
        descriptors=settings.descriptors,
        device=device(),
    )

    def stop(*_: object) -> None:
        with suppress(Unavailable):
            store.broker.retire(me)
        os._exit(0)

    def open_store() -> None:
        migrate(store, lambda done: log.info("upgrading the stored data", extra={"done": done}))
        store.open(settings.descriptors)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    try:
        patiently(lambda: check_servers(settings, store))
        patiently(open_store)
        handle = start(settings, store)
    except LookalikeError as error:
        raise SystemExit(str(error)) from error

    addressees = (None, me.id)  # the common queue, and its own
    deafness = Deafness(handle, lambda: sum(store.broker.waiting(role, it) for it in addressees))

    def announce() -> None:
        if deafness.check():
            log.error("ending, as this worker no longer receives its messages")
            os._exit(1)
        store.broker.announce(me)

    celery = store.broker.celery
    queues = [celery.amqp.queues.add(queue_of(role, it)).name for it in addressees]
    celery.task(deafness.handle, name=QUEUES[role])
    # The solo pool: forking breaks the model runtime, and the other pools exit when Redis does.
    consumer = celery.WorkController(
        pool_cls="solo",
        consumer_cls=_Consumer,
        concurrency=1,
        queues=queues,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    every(1, announce)
    log.info("ready", extra={"role": role})
    consumer.start()
    raise SystemExit(1)
