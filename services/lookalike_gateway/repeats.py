"""A change that is sent again with the same `Idempotency-Key` gets its first answer again.

So a caller whose answer was lost learns what really happened, and nothing is done twice.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from flask import Flask, Response, g, request

from lookalike.storage.access_keys import digest

_KEPT = 2_000
_LONGEST_BYTES = 2**16


@dataclass
class _Turn:
    lock: threading.Lock = field(default_factory=threading.Lock)  # a repeat waits for the first
    answer: tuple[bytes, int] | None = None


def install(app: Flask) -> None:
    turns: OrderedDict[str, _Turn] = OrderedDict()
    guard = threading.Lock()

    @app.before_request
    def repeat() -> Response | None:
        if request.method == "GET" or not (key := request.headers.get("Idempotency-Key")):
            return None
        sender = [request.headers.get(name) for name in ("Authorization", "Cookie")]
        with guard:
            turn = turns.setdefault(
                digest(repr((sender, request.method, request.path, key))), _Turn()
            )
            if len(turns) > _KEPT:
                turns.popitem(last=False)
        turn.lock.acquire()
        g.turn = turn
        if not turn.answer:
            return None
        while request.stream.read(2**20):  # a browser reads no answer before it has sent all
            pass
        return Response(*turn.answer, mimetype="application/json")

    @app.after_request
    def remember(response: Response) -> Response:
        succeeded = response.status_code < 300 and not response.is_streamed
        if "turn" in g and succeeded and len(response.get_data()) <= _LONGEST_BYTES:
            g.turn.answer = (response.get_data(), response.status_code)
        return response

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if turn := g.pop("turn", None):
            turn.lock.release()
