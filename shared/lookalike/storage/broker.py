"""What passes between processes and may be lost: Celery messages, queries, replies and presence.

It has a Redis of its own that writes nothing to disk. A query then never waits for an fsync, and
a query image never lands in the append-only file.
"""

import io
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import redis
from celery import Celery
from kombu.entity import Queue
from kombu.exceptions import KombuError

from lookalike.errors import LookalikeError, Unavailable, Withdrawn, error_for
from lookalike.schemas.questions import Question
from lookalike.schemas.service import Role, Worker
from lookalike.storage.connection import Command, Connection
from lookalike.storage.routing import Holder, Route, route

QUEUES: dict[Role, str] = {"extractor": "extract", "clusterer": "cluster", "searcher": "search"}

_ANSWER_SECONDS = 120
_SILENCE_SECONDS = 15
_WITHDRAWN_SECONDS = 600
_PRESENCE_SECONDS = 5
_LIST_SECONDS = 0.5  # for which the list of searchers is used again
_CHUNK_BYTES = 1024 * 1024


def queue_of(role: Role, worker_id: str | None = None) -> Queue:
    """A role's common queue, or one worker's own. Undeclared, it leaves no key once it is empty."""
    name = f"{QUEUES[role]}.{worker_id}" if worker_id else QUEUES[role]
    return Queue(name, no_declare=True)  # type: ignore[no-untyped-call]


class Broker:
    def __init__(self, url: str) -> None:
        self._redis = Connection(url, "The broker")
        self._listed: tuple[float, list[Holder]] = (0, [])
        self.celery = Celery("lookalike", set_as_current=False, fixups=[])
        self.celery.conf.update(
            # Not `broker_url`, which another program's CELERY_BROKER_URL would override.
            broker_read_url=url,
            broker_write_url=url,
            # Celery's default accepts any certificate.
            broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": "required"},
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
            broker_pool_limit=64,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            broker_transport_options={
                "socket_timeout": 10,
                "socket_connect_timeout": 3,
                # An acknowledgement that fails keeps the worker's one prefetch slot for ever.
                "ack_emulation": False,
            },
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_prefetch_multiplier=1,
            worker_redirect_stdouts=False,
        )
        # Celery imports these on first use, and two threads that do so at once can deadlock.
        _ = self.celery.amqp.send_task_message, self.celery.backend
        self.celery.connection_for_write().get_transport_cls()

    def check_server(self) -> None:
        self._redis.check_server()

    def wake(self, role: Role) -> None:
        """Tell a worker to look at its queue. If this is lost, its next sweep does the same."""
        with suppress(Unavailable):
            if self.workers(role):  # or the messages would pile up
                self._send(role)

    def ask(
        self,
        question: Question,
        collection: str,
        body: str,
        attachment: BinaryIO | None = None,
        has_left: Callable[[], bool] = lambda: False,
    ) -> bytes:
        """Have a searcher answer. A question changes nothing, so it is safe to send again.

        It is withdrawn once its caller `has_left`.
        """
        way = route(collection, self._recent_searchers())
        reply_to, began = secrets.token_hex(16), time.monotonic()
        deaths, repeated = 0, False
        with self._lend(attachment) as attached, self._withdrawn_on_failure(reply_to):
            arguments = (reply_to, question, collection, body, attached)
            self._send("searcher", *arguments, to=way.searcher)
            while not (reply := self._redis.call("BLPOP", f"reply:{reply_to}", 0.25)):
                if way.searcher:  # should it be dead, nobody will empty its queue
                    own_queue = queue_of("searcher", way.searcher).name
                    self._redis.call("EXPIRE", own_queue, _ANSWER_SECONDS)
                if has_left():
                    raise Withdrawn("The caller left before the answer.")
                if (waited := time.monotonic() - began) > _ANSWER_SECONDS:
                    raise Unavailable("No searcher answered in time. They are overloaded.")
                searchers = self._recent_searchers()
                live = frozenset(it.id for it in searchers if it.is_ready)
                if way.takers - live:  # the one that is gone may have taken the question along
                    if (deaths := deaths + 1) > 1:  # a third would fare no better
                        raise Unavailable("Two searchers died on this query. Is the image damaged?")
                elif waited > _SILENCE_SECONDS and not (
                    repeated or deaths or self.waiting("searcher", way.searcher)
                ):
                    repeated = True  # it went down with a connection, or with the broker
                else:
                    way = way if way.searcher else Route(None, live)
                    continue
                way = route(collection, searchers)
                self._send("searcher", *arguments, to=way.searcher)
        status, answer = int(reply[1][:3]), bytes(reply[1][3:])
        if status != 200:
            raise error_for(status, answer.decode())
        return answer

    def reply(self, reply_to: str, answer: str | LookalikeError) -> None:
        status, key = 200 if isinstance(answer, str) else answer.status, f"reply:{reply_to}"
        self._redis.pipeline([("RPUSH", key, f"{status}{answer}"), ("EXPIRE", key, 30)])

    def require_wanted(self, reply_to: str) -> None:
        if self._redis.call("EXISTS", f"withdrawn:{reply_to}"):
            raise Withdrawn("Nobody waits for this answer any more.")

    def borrow(self, attached: str) -> BinaryIO:
        """What came with a question: its image, or its batch. It stays in memory, however large."""
        attachment, key = io.BytesIO(), f"attachment:{attached}"
        for index in range(self._redis.call("LLEN", key)):
            attachment.write(self._redis.call("LINDEX", key, index) or b"")
        attachment.seek(0)
        return attachment

    def announce(self, worker: Worker) -> None:
        self._note("workers", worker)

    def hold(self, holder: Holder) -> bool:
        """Say what a searcher holds. Returns whether the broker knew nothing of it."""
        return self._note("holders", holder)

    def retire(self, worker: Worker) -> None:
        self._redis.pipeline([("HDEL", key, worker.id) for key in ("workers", "holders")])

    def searchers(self) -> list[Holder]:
        """Also those that are still starting."""
        ready = {it.id: Holder(id=it.id, seat=it.id) for it in self.workers("searcher")}
        holders = map(Holder.model_validate_json, self._redis.hash("holders").values())
        found = ready | {it.id: it for it in holders}
        return [it.model_copy(update={"is_ready": it.id in ready}) for it in found.values()]

    def workers(self, role: Role | None = None) -> list[Worker]:
        workers = map(Worker.model_validate_json, self._redis.hash("workers").values())
        return [worker for worker in workers if role in (None, worker.role)]

    def count(self, event: str, step: int = 1) -> None:
        """Add to a metric. Work never fails for want of counting it."""
        with suppress(Unavailable):
            self._redis.call("HINCRBY", "counters", event, step)

    def tally(self, name: str, step: int, seconds: int) -> int:
        """Add to a count that starts again so many seconds after its first step."""
        key = f"tally:{name}"
        commands: list[Command] = [("INCRBY", key, step), ("EXPIRE", key, seconds, "NX")]
        return int(self._redis.pipeline(commands)[0])

    def counters(self) -> dict[str, int]:
        return {event: int(value) for event, value in self._redis.hash("counters").items()}

    def waiting(self, role: Role, worker_id: str | None = None) -> int:
        """The messages that have not been taken yet, from the common queue or a worker's own."""
        return int(self._redis.call("LLEN", queue_of(role, worker_id).name))

    def _note(self, key: str, entry: Worker | Holder) -> bool:
        """For a few seconds. Returns whether it is new."""
        *_, (added, _) = self._redis.pipeline(
            [
                ("MULTI",),
                ("HSET", key, entry.id, entry.model_dump_json()),
                ("HEXPIRE", key, _PRESENCE_SECONDS, "FIELDS", 1, entry.id),
                ("EXEC",),
            ]
        )
        return bool(added)

    def _recent_searchers(self) -> list[Holder]:
        """At least one of them is ready."""
        until, searchers = self._listed
        if (now := time.monotonic()) > until:
            searchers = self.searchers()
            if not any(it.is_ready for it in searchers):
                raise Unavailable("No searcher is running.")
            self._listed = now + _LIST_SECONDS, searchers
        return searchers

    def _send(self, role: Role, *arguments: Any, to: str | None = None) -> None:
        try:
            self.celery.send_task(QUEUES[role], arguments, queue=queue_of(role, to), argsrepr="")
        except (KombuError, redis.RedisError) as error:
            raise Unavailable(f"The broker cannot be reached: {error}") from error

    @contextmanager
    def _withdrawn_on_failure(self, reply_to: str) -> Iterator[None]:
        try:
            yield
        except LookalikeError:
            with suppress(Unavailable):
                self._redis.call("SET", f"withdrawn:{reply_to}", 1, "EX", _WITHDRAWN_SECONDS)
            raise

    @contextmanager
    def _lend(self, attachment: BinaryIO | None) -> Iterator[str | None]:
        if attachment is None:
            yield None
            return
        attached = secrets.token_hex(16)
        key = f"attachment:{attached}"
        try:
            while chunk := attachment.read(_CHUNK_BYTES):
                self._redis.pipeline([("RPUSH", key, chunk), ("EXPIRE", key, _ANSWER_SECONDS)])
            yield attached
        finally:
            with suppress(Unavailable):
                self._redis.call("UNLINK", key)
