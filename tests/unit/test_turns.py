import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lookalike.turns import Together, Turns, aside, give_way


def in_turn(turns, action):
    with turns.taken():
        return action()


def test_only_one_thread_holds_the_turn_however_they_step_aside():
    turns, inside, most = Turns(), [], []

    def work():
        for _ in range(20):
            inside.append(1)
            time.sleep(0)
            most.append(len(inside))
            inside.pop()
            with aside(), aside():
                give_way()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(in_turn, [turns] * 8, [work] * 8))
    assert most == [1] * 160


def test_another_thread_is_served_while_one_is_aside():
    turns = Turns()
    with ThreadPoolExecutor(1) as pool, turns.taken(), aside():
        assert pool.submit(in_turn, turns, lambda: "served").result(30) == "served"


def test_a_long_loop_that_gives_way_lets_another_in():
    turns, served = Turns(), threading.Event()
    with ThreadPoolExecutor(1) as pool, turns.taken():
        pool.submit(in_turn, turns, served.set)
        deadline = time.monotonic() + 30
        while not served.is_set():
            assert time.monotonic() < deadline
            give_way()


def test_work_that_is_no_longer_wanted_ends_when_its_turn_comes_back_and_frees_the_turn():
    def refuse():
        raise TimeoutError

    turns, reached = Turns(), []
    with pytest.raises(TimeoutError), turns.taken(refuse):
        with aside():
            reached.append("aside")
        reached.append("after")
    assert reached == ["aside"]
    assert in_turn(turns, lambda: "free") == "free"


def test_a_crowd_shares_a_batch_and_each_gets_its_own_result():
    turns, batches = Turns(), []
    double = Together(lambda items: batches.append(items) or [2 * it for it in items])
    assert in_turn(turns, lambda: double(21)) == 42
    with ThreadPoolExecutor(8) as pool:
        with turns.taken():
            results = [pool.submit(in_turn, turns, lambda it=it: double(it)) for it in range(8)]
            while len(turns._line) < 9:
                time.sleep(0.001)
        assert [it.result() for it in results] == [0, 2, 4, 6, 8, 10, 12, 14]
    assert [len(batch) for batch in batches] == [1, 8]
