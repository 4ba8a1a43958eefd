import numpy as np
import pytest

from lookalike.descriptors import SPECS, Spec
from lookalike.settings import Settings
from lookalike.workers.descriptors import Descriptors
from tests.support.pictures import scene


class Counting:
    def __init__(self):
        self.runs = 0

    def describe(self, picture):
        self.runs += 1
        return np.float32([self.runs])

    def describe_texts(self, texts):
        return np.array([self.describe(text) for text in texts])


@pytest.mark.parametrize("query", [str, scene])
def test_a_repeated_query_runs_no_model_and_cannot_be_spoilt_by_its_user(monkeypatch, query):
    monkeypatch.setattr(Spec, "load", lambda *_: Counting())
    descriptors = Descriptors(Settings(descriptors=["haar"]), threads=1)
    descriptors.describe_query(SPECS["haar"], query(1))[0] = 99
    found = [descriptors.describe_query(SPECS["haar"], query(it))[0] for it in (2, 1, 2, 3)]
    assert found == [2, 1, 2, 3]
