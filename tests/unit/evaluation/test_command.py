import json
import re
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from lookalike.errors import BadInput, LookalikeError
from lookalike.evaluation.cache import VectorFile
from lookalike.evaluation.dataset import read_dataset
from lookalike.evaluation.describing import Variant, describe_images
from lookalike.evaluation.report import render
from lookalike.evaluation.study import run_study
from lookalike_cli.evaluate import evaluate
from tests.support.models import write_model
from tests.support.pictures import COLOURS, jpeg


def make(folder, each):
    for colour in COLOURS:
        (folder / colour).mkdir(parents=True)
        for seed in range(each):
            (folder / colour / f"{seed}.jpg").write_bytes(jpeg(seed, colour, (96, 72)))
    return folder


def run(folder, tmp_path, *options):
    arguments = [str(folder), "-d", "classic", "-o", str(tmp_path / "out"), *options]
    environment = {"LOOKALIKE_CACHE": str(tmp_path / "cache")}
    return CliRunner().invoke(evaluate, arguments, env=environment, catch_exceptions=False)


def direction(values):
    return np.float32(values / np.linalg.norm(values))


def mean_colour(picture):
    return direction(np.asarray(picture).mean(axis=(0, 1)))


def quiet(finished, total):
    assert finished <= total


@pytest.fixture
def stored(tmp_path):
    with closing(VectorFile(tmp_path / "vectors.sqlite")) as file:
        yield file


def test_a_folder_of_classes_gives_a_whole_report_and_names_its_bad_files(tmp_path):
    folder = make(tmp_path / "<b>set", 17)
    (folder / "red" / "<script>.jpg").write_bytes(b"no image")
    (folder / "red" / "copy.jpg").write_bytes((folder / "red" / "0.jpg").read_bytes())
    outcome = run(folder, tmp_path, "--json")

    study = json.loads(outcome.stdout)
    assert study == json.loads((tmp_path / "out" / "report.json").read_text())
    assert (study["images"], study["queries"], study["tags"]) == (51, 51, 3)
    assert "<script>.jpg: the file is not an image" in outcome.stderr
    assert "copy.jpg: same file as" in outcome.stderr
    scaled, printed = study["results"]
    assert (scaled["width"], printed["width"], printed["printed"]) == (64, 18, True)
    assert scaled["ranking"][0]["precision_at"]["10"] > 0.9
    assert scaled["ranking"][0]["precision_at"]["50"] == pytest.approx(16 / 50)
    assert scaled["annotation"]["learned"]["per_word"]["f1"] > 0.9

    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("<svg") == 2 + 2 * 3 + 1  # metrics, sweeps that fit, calibration
    assert "&lt;script&gt;.jpg" in page
    assert not re.search(r"<script|<b>|src=|href=\"[^#]|url\(", page)


def test_a_few_images_give_a_report_without_what_they_cannot_show(tmp_path):
    folder = make(tmp_path / "set", 2)
    outcome = run(folder, tmp_path, "--sample", "4")
    assert outcome.stdout.split()[:4] == ["descriptor", "P@20", "mAP", "classic"]
    assert "too few tagged images" in (tmp_path / "out" / "report.html").read_text()


def test_labels_that_cannot_be_scored_are_refused_before_any_work(tmp_path):
    folder = make(tmp_path / "set", 1)
    with pytest.raises(BadInput, match="no query shares a tag"):
        run(folder, tmp_path)
    (folder / "captions.csv").write_text("file,caption\nred/0.jpg,red")
    with pytest.raises(BadInput, match="reads text"):
        run(folder, tmp_path)
    assert not (tmp_path / "cache").exists()


def test_only_new_content_or_a_new_identity_is_described_again(tmp_path, stored):
    folder = make(tmp_path / "set", 2)

    def described(identity):
        seen = []
        variant = Variant("mean", False, identity, lambda it: seen.append(it) or mean_colour(it))
        _, (vectors,) = describe_images(read_dataset(folder), [variant], stored, 2, quiet)
        assert vectors.argmax(axis=1).tolist() == [2, 2, 1, 1, 0, 0]  # blue, green, red
        return len(seen)

    assert described("mean@1") == 6
    (folder / "red" / "0.jpg").rename(folder / "red" / "renamed.jpg")
    assert described("mean@1") == 0
    (folder / "red" / "1.jpg").write_bytes(jpeg(9))
    assert described("mean@1") == 1
    assert described("mean@2") == 6


def test_captions_are_scored_by_whether_they_find_their_own_image(tmp_path, stored):
    folder = make(tmp_path / "set", 1)
    rows = "red/0.jpg,red", "green/0.jpg,green", "blue/0.jpg,blue", "blue/0.jpg,red"
    (folder / "captions.csv").write_text("\n".join(["file,caption", *rows]))

    def read(texts):
        return np.array([direction(COLOURS[text]) for text in texts])

    variants = [Variant("mean", False, "mean@1", mean_colour, read)]
    dataset, arrays = describe_images(read_dataset(folder), variants, stored, 1, quiet)
    study = run_study(dataset, variants, arrays, stored, quiet)
    assert study.results[0].text.recall_at == {1: 0.75, 5: 1, 10: 1}
    assert "75.0%" in render(study)


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "broken.sqlite").write_bytes(b"x" * 2_000)
    with pytest.raises(LookalikeError, match=r"broken\.sqlite cannot be used"):
        VectorFile(tmp_path / "broken.sqlite")


def test_an_own_model_is_reported_beside_the_descriptors(tmp_path):
    model = write_model(tmp_path / "tiny")
    outcome = run(make(tmp_path / "set", 5), tmp_path, "--model", str(model), "--json")
    results = {it["descriptor"]: it for it in json.loads(outcome.stdout)["results"]}
    assert list(results) == ["classic", "tiny"]
    assert results["tiny"]["ranking"][0]["mean_average_precision"] > 0.9
