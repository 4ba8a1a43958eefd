import kombu

from lookalike.workers.deafness import CHECKS, Deafness
from lookalike.workers.process import _Consumer


def checks(deafness, count):
    return [deafness.check() for _ in range(count)]


def test_an_idle_worker_that_leaves_messages_waiting_is_deaf():
    assert checks(Deafness(print, lambda: 1), CHECKS) == [False] * (CHECKS - 1) + [True]


def test_an_empty_queue_starts_the_count_again():
    waiting = iter([1] * (CHECKS - 1) + [0] + [1] * (CHECKS - 1))
    assert not any(checks(Deafness(print, waiting.__next__), 2 * CHECKS - 1))


def test_a_worker_that_is_slow_or_behind_is_not_deaf():
    verdicts = []
    deafness = Deafness(lambda count: verdicts.extend(checks(deafness, count)), lambda: 9)
    for length in (0, 2 * CHECKS, 0):
        verdicts += checks(deafness, CHECKS - 1)
        deafness.handle(length)
    assert verdicts == [False] * (5 * CHECKS - 3)


def test_a_worker_keeps_trying_a_lost_broker_at_short_intervals(monkeypatch):
    connection, refusals, pauses = kombu.Connection("memory://"), [ConnectionError()] * 200, []

    def connect():
        if refusals:
            raise refusals.pop()

    connection.recoverable_connection_errors = (ConnectionError,)
    monkeypatch.setattr(connection, "_connection_factory", connect)
    monkeypatch.setattr("kombu.utils.functional.sleep", pauses.append)
    _Consumer.ensure_connected(None, connection)
    assert pauses == [0.5] * 200
