from lookalike.workers.deafness import CHECKS, Deafness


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
