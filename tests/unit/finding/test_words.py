import random

import numpy as np
import pytest

from lookalike.finding import word_index
from lookalike.finding.word_index import SOURCES, WordIndex, words_of


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Hafenstraße_0412.JPG", "HAFENSTRASSE"),
        ("DSC04412.jpg", "dsc 04412"),
        ("Cafe\u0301 in Århus", "café arhus"),
        ("Søndergade", "sondergade"),
        ("Москва, Кремль", "КРЕМЛЬ"),
        ("Οδός Ερμού", "ΟΔΟΣ"),
        ("京都の金閣寺にて", "金閣寺"),
        ("黒い猫と犬", "猫"),
        ("서울에서 찍은 사진", "서울"),
        ("วัดพระแก้วตอนเช้า", "พระแก้ว"),
        ("दिल्ली का किला", "दिल्ली"),
        ("القَاهِرَة", "القاهرة"),
        ("ＴＯＫＹＯ", "tokyo"),
    ],
)
def test_a_text_has_the_words_that_a_person_would_type(text, asked):
    assert set(words_of(text)) >= set(words_of(asked, asked=True)) != set()


@pytest.mark.parametrize(
    ("text", "asked"),
    [("Catalogue", "cat"), ("東京の都", "京都"), ("दिल्ली", "दिल"), ("IMG_12", "1")],
)
def test_part_of_a_word_is_no_match(text, asked):
    assert not set(words_of(text)) >= set(words_of(asked, asked=True))


def test_the_index_finds_what_was_added_through_merges_and_compaction(monkeypatch):
    monkeypatch.setattr(word_index, "_LONGEST_UNSORTED", 20)
    chance, index, texts = random.Random(0), WordIndex(), []
    words = [f"{a}{b}" for a in "abcdef" for b in "xyz"]
    for step in range(600):
        texts.append((chance.choice(SOURCES), chance.sample(words, 3)))
        index.add(len(texts) - 1, texts[-1][0], " ".join(texts[-1][1]))
        if step % 250 == 249:
            kept = np.array([chance.random() < 0.5 for _ in texts])
            index.compact(kept, np.cumsum(kept, dtype=np.int32) - 1)
            texts = [text for text, stays in zip(texts, kept, strict=True) if stays]
        word, sources = chance.choice(words), chance.sample(SOURCES, 2)
        expected = [
            at for at, (source, has) in enumerate(texts) if source in sources and word in has
        ]
        assert sorted(index.files_with(word, sources)) == expected
