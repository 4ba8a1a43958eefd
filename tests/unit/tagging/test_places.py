import pickle

import pytest
from pyroaring import BitMap

from lookalike.schemas.facts import Facts
from lookalike.tagging.circumstances import Circumstances
from lookalike.tagging.hierarchy import implied
from lookalike.tagging.places import Places

LONDON = Facts(latitude=51.507, longitude=-0.128, city="London", country="United Kingdom")
CARDIFF = Facts(latitude=51.481, longitude=-3.179, city="Cardiff", country="United Kingdom")
ANKARA = Facts(latitude=39.93, longitude=32.86, city="Ankara", country="Turkey")
NOWHERE = Facts()


def judged(pictures, asked, looks, declared=(), rejected=()):
    """`pictures` are (place, tags), and `looks` what the asked picture's looks suggest."""
    where, taught = Circumstances(), [tags for _, tags in pictures]
    for row, (facts, _) in enumerate(pictures):
        where.put(row, "", facts.updated(Facts(latitude=facts.latitude + row / 1e3)))
    where.put(len(pictures), "", asked)
    places = Places(
        implied([*looks, *declared, *(tag for tags in taught for tag in tags)]),
        None,
        where,
        BitMap(row for row, tags in enumerate(taught) if tags),
        lambda tag: BitMap(row for row, tags in enumerate(taught) if tag in implied(tags)),
        lambda _: BitMap(rejected),
    )
    confidences = dict(looks)
    if whereabouts := where.whereabouts(len(pictures)):
        places.judge(confidences, whereabouts, len(pictures), taught.__getitem__)
    return {tag for tag, confidence in confidences.items() if confidence > 0.8}


@pytest.mark.parametrize("london", ["london", "places|england|london", "where|the big smoke"])
def test_a_place_is_judged_by_position_where_there_is_one(london):
    pictures, looks = [(LONDON, [london, "bus"])] * 6, {london: 0.98, "bus": 0.98}
    assert judged(pictures, CARDIFF, looks) == {"bus"}
    assert judged(pictures, NOWHERE, looks) == {london, "bus"}
    assert london in judged(pictures, LONDON, {})
    assert "bus" not in judged(pictures, LONDON, {})


def test_a_declared_place_needs_no_example():
    assert judged([(LONDON, [])], CARDIFF, {"london": 0.9}, ["wales|cardiff"]) == {"wales|cardiff"}


def test_a_word_that_is_also_a_place_follows_its_examples():
    birds = [(LONDON, ["turkey"])] * 3 + [(ANKARA, ["mosque"])]
    assert judged(birds, ANKARA, {}) == set()
    assert judged(birds, CARDIFF, {"turkey": 0.9}) == {"turkey"}
    assert judged([(ANKARA, [])], ANKARA, {}, ["turkey"], rejected=[0]) == set()
    assert judged([], LONDON, {}, ["people|london"]) == set()


def test_company_is_the_same_day_and_otherwise_the_same_folder():
    where = Circumstances()
    days = ["2024-05-01T09:00:00", "2024-05-01T18:00:00", "2024-05-02T09:00:00", None, None]
    for row, (folder, taken) in enumerate(zip("abaab", days, strict=True)):
        where.put(row, folder, Facts(taken=taken))
    examples = BitMap([1, 2, 3])
    assert [list(where.company(row, examples)) for row in (0, 2, 4)] == [[1], [2, 3], [1]]
    where.remove(1)
    assert list(where.company(0, examples)) == [2, 3]


def test_no_name_outlives_its_pictures():
    where = Circumstances()
    for row, folder in enumerate(["secret", "secret", "kept"]):
        where.put(row, folder, Facts(city="Monaco", country="Monaco"))
    where.put(0, "kept", Facts())
    where.remove(1)
    assert b"secret" not in pickle.dumps(where)
    assert list(where.taken_in("monaco")) == [2]
