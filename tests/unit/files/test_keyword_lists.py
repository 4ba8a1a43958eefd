import random

import pytest

from lookalike.errors import BadInput
from lookalike.files.keyword_lists import Keyword, parse, written
from lookalike.tags import tag_key, with_ancestors

LIST = (
    "Birds\n\tcoot\n\t\t{mud hen}\n\t\tyoung\n\t\t{Blässhuhn}\n\tégret\n[Where]\n\tPeru\n\t\tLima\n"
)
KEYWORDS = [
    Keyword("Birds"),
    Keyword("Birds|coot", ["mud hen", "Blässhuhn"]),
    Keyword("Birds|coot|young"),
    Keyword("Birds|égret"),
    Keyword("Where", is_category=True),
    Keyword("Where|Peru"),
    Keyword("Where|Peru|Lima"),
]


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff" + LIST.replace("\n", " \r\n\r\n"),
        LIST.replace("\n", "\r"),
        LIST.replace("\t", "  "),
        LIST + "birds\n\tCoot\n\t\t{MUD HEN}",
    ],
)
def test_a_list_is_read_however_it_was_saved(text):
    assert parse(text) == KEYWORDS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\n{b}", "Line 2: the synonym"),
        (f"{'a' * 150}\n\n\t{'b' * 50}", "Line 3: a tag has at most"),
    ],
)
def test_a_fault_names_its_line(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse(text)


@pytest.mark.parametrize("seed", range(20))
def test_what_is_written_is_read_back(seed):
    chance, names = random.Random(seed), ["a", "a b", "É", "[c]", "{d}", "{", "猫"]
    paths = ["|".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(12)]
    given = {tag_key(path): Keyword(path, chance.sample(names, 2)) for path in paths}
    read = {it.tag: it.synonyms for it in parse(written(given.values()))}
    assert read == dict.fromkeys(with_ancestors(paths), []) | {  # noqa: RUF024
        it.tag: it.synonyms for it in given.values()
    }
