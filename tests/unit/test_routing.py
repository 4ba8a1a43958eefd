from collections import Counter
from types import SimpleNamespace

import pytest

from lookalike.storage.routing import Holder, Route, route, seats_for
from lookalike.workers import share as share_module
from lookalike.workers.share import Share, free_seat

NAMES = [f"collection {number}" for number in range(600)]


def searcher(seat, *collections, is_ready=True):
    return Holder(id=seat.upper(), seat=seat, collections=collections, is_ready=is_ready)


def name_of(*seats):
    """A collection that ranks the seats in this order."""
    searchers = list(map(searcher, seats))
    return next(it for it in NAMES if seats_for(it, searchers, len(seats)) == list(seats))


def test_shares_are_even_and_only_those_of_a_seat_that_goes_move():
    searchers = list(map(searcher, "abcd"))
    before = {name: set(seats_for(name, searchers, 2)) for name in NAMES}
    sizes = Counter(seat for seats in before.values() for seat in seats)
    assert all(250 < sizes[seat] < 350 for seat in "abcd")
    for name in NAMES:
        after = set(seats_for(name, searchers[:3], 2))
        assert len(after) == 2 and before[name] - {"d"} <= after


def test_a_restarted_searcher_takes_no_second_place_beside_its_dead_self():
    twice = [searcher("a"), Holder(id="again", seat="a"), searcher("b")]
    assert seats_for(name_of("a", "b"), twice, 2) == ["a", "b"]


def test_no_question_goes_to_the_queue_of_a_searcher_whose_seat_has_been_taken():
    dead, starting = searcher("a", "c"), Holder(id="again", seat="a", started=1)
    assert {route("c", [starting, dead, searcher("b", "c")]).searcher for _ in range(99)} == {"B"}
    assert route("c", [starting, dead]).searcher is None


def test_questions_are_spread_over_those_that_have_loaded_the_collection():
    name = name_of("c", "a", "b")
    searchers = [searcher("a", name), searcher("b", name), searcher("c")]
    assert {route(name, searchers).searcher for _ in range(99)} == {"A", "B"}
    assert route(name, searchers[:2]) == Route(None, {"A", "B"})
    assert route(name, [searcher("c")]) == Route(None, {"C"})


def test_a_collection_that_nobody_has_goes_to_the_first_seat_that_is_ready():
    searchers = [searcher("a", is_ready=False), searcher("b"), searcher("c")]
    assert route(name_of("a", "c", "b"), searchers) == Route("C", {"C"})


@pytest.fixture
def seat_b():
    """Gives the share of seat b, once the broker has listed these others."""
    broker = SimpleNamespace()
    share = Share(broker, "B", "b", per_collection=1)

    def beside(*others, forgotten=False):
        broker.hold, broker.searchers = lambda _: forgotten, lambda: others
        share.look()
        return share

    return beside


def test_a_collection_is_let_go_only_when_its_new_holder_serves_it(seat_b):
    name = name_of("a", "b", "c")
    assert seat_b().includes(name)
    for joining in (searcher("a"), searcher("a", name, is_ready=False)):
        share = seat_b(joining, searcher("c", name))
        assert not share.includes(name) and not share.is_handed_over(name)
    assert seat_b(searcher("a", name)).is_handed_over(name)


def test_a_stray_question_is_taken_only_if_nobody_else_can_answer_it(seat_b):
    name = name_of("a", "b")
    assert seat_b(searcher("a", name)).is_served_elsewhere(name)
    assert not seat_b(searcher("a", is_ready=False)).is_served_elsewhere(name)


def test_a_broker_that_forgot_everyone_is_not_taken_for_the_death_of_the_others(
    seat_b, monkeypatch
):
    name, clock = name_of("a", "b"), SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr(share_module, "time", clock)
    seat_b(searcher("a", name))
    assert not seat_b(forgotten=True).includes(name)
    assert seat_b(searcher("a", name, is_ready=False)).is_served_elsewhere(name)
    clock.monotonic = lambda: 105
    assert seat_b().includes(name)


def test_a_seat_is_one_searchers_at_a_time_and_is_given_out_again(tmp_path):
    with free_seat(tmp_path / "seats") as first:
        with free_seat(tmp_path / "seats") as second:
            assert first != second
        with free_seat(tmp_path / "seats") as again:
            assert again == second


def test_a_searcher_that_cannot_write_still_gets_a_seat(tmp_path):
    (tmp_path / "file").touch()
    with free_seat(tmp_path / "file/seats") as one, free_seat(tmp_path / "file/seats") as other:
        assert one != other
