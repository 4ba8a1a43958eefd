"""The semantic descriptor on its real weights, against vectors from transformers."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from PIL import Image

from lookalike.descriptors import semantic
from lookalike.descriptors.base import Runtime
from lookalike.descriptors.semantic import checkpoint, int8, merging, preparation, towers
from lookalike.descriptors.semantic.build import Build, folder_of
from lookalike.descriptors.semantic.encoder import spreading_rotation
from lookalike.descriptors.semantic.graph import Graph
from lookalike.descriptors.semantic.model import Semantic, squash
from lookalike.descriptors.semantic.narrowing import narrow
from lookalike.descriptors.semantic.words import Vocabulary
from lookalike.descriptors.sessions import onnxruntime
from lookalike.errors import LookalikeError
from tests.data.semantic import samples

RUNTIME = Runtime(platformdirs.user_cache_path("lookalike"))
REFERENCE = dict(np.load(Path(samples.__file__).with_name("reference.npz")))


@pytest.fixture(scope="module")
def model():
    semantic.prepare(RUNTIME)
    return semantic.load(RUNTIME)


@pytest.fixture(scope="module")
def weights(model):
    return Path(Build.find(RUNTIME).weights)


@pytest.fixture(scope="module")
def photo_vectors(model):
    return np.array([model.describe(photo) for photo in samples.photos()])


@pytest.fixture(scope="module")
def text_vectors(model):
    return model.describe_texts(samples.TEXTS)


def run(graph, values):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return session.run(None, {"input": values})[0]


def test_pictures_get_unit_vectors_near_the_references(photo_vectors):
    assert photo_vectors.dtype == np.float32
    assert np.linalg.norm(photo_vectors, axis=1) == pytest.approx(1, abs=1e-5)
    cosines = (photo_vectors * REFERENCE["photos"]).sum(axis=1)
    assert cosines.mean() > 0.975
    assert cosines.min() > 0.95


def test_texts_get_unit_vectors_near_the_references(text_vectors):
    assert np.linalg.norm(text_vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (text_vectors * REFERENCE["texts"]).sum(axis=1).min() > 0.995


def test_words_in_any_language_find_their_picture(photo_vectors, text_vectors):
    found = (text_vectors[:10] @ photo_vectors.T).argmax(axis=1)
    assert found.tolist() == [0, 1, 2, 3, 4, 5, 1, 2, 3, 1]


def test_without_rounding_or_merging_the_graph_is_the_reference_model(weights):
    graph = towers.vision(weights, quantised=False, schedule={})
    vector = run(graph, squash(samples.photos()[0]))[0]
    assert vector @ REFERENCE["photos"][0] / np.linalg.norm(vector) > 0.9999


def test_token_ids_are_the_references(weights):
    vocabulary = Vocabulary(weights)
    assert [vocabulary.ids(text) for text in samples.TEXTS] == REFERENCE["ids"].tolist()


@pytest.mark.parametrize("text", ["<eos> <pad> cat", "half a pair \ud83d"])
def test_odd_text_is_read_as_text_with_one_end_mark(weights, text):
    ids = Vocabulary(weights).ids(text)
    assert ids.count(1) == 1
    assert 0 not in ids[: ids.index(1)]


def test_no_texts_give_no_vectors(model):
    assert model.describe_texts([]).shape == (0, 768)


def test_vectors_depend_on_neither_threads_nor_company(model, photo_vectors, text_vectors):
    threaded = semantic.load(replace(RUNTIME, threads=3))
    with ThreadPoolExecutor(3) as pool:
        again = list(pool.map(threaded.describe, samples.photos()[:3]))
    np.testing.assert_allclose(again, photo_vectors[:3], atol=1e-6)
    np.testing.assert_allclose(
        threaded.describe_texts(samples.TEXTS[1:2]), text_vectors[1:2], atol=1e-6
    )


@pytest.mark.parametrize(("mode", "size"), [("RGB", (1, 1)), ("L", (3000, 2))])
def test_a_blank_picture_of_any_shape_gets_a_unit_vector(model, mode, size):
    assert np.linalg.norm(model.describe(Image.new(mode, size))) == pytest.approx(1, abs=1e-5)


def test_texts_do_not_need_the_vision_tower(weights, tmp_path):
    text = folder_of(RUNTIME) / Build.find(RUNTIME).graphs["text"]
    assert len(Semantic(weights, tmp_path / "absent", text, 1).describe_texts(["cat"])) == 1


def test_the_largest_activations_do_not_saturate_an_int8_layer():
    weight = np.random.default_rng(0).normal(size=(64, 32)).astype(np.float32)
    g = Graph()
    layer = checkpoint.Affine(weight, np.zeros(32, np.float32))
    y = int8.on_codes(g, g.input("input", np.uint8, [8, 64]), 1.0, np.array(0, np.uint8), layer)
    codes, steps = int8.round_weights(weight)
    exact = np.tile(255 * codes.sum(axis=0) * steps, (8, 1))
    np.testing.assert_allclose(run(g.model(y), np.full((8, 64), 255, np.uint8)), exact, rtol=1e-5)


def tokens_of_kinds(kinds):
    """A graph, and its input: unrelated kinds of token, each with near copies."""
    chance = np.random.default_rng(0)
    values = chance.normal(size=(max(kinds) + 1, 768))[kinds]
    values += chance.normal(0, 0.01, values.shape)
    g = Graph()
    tokens = merging.Tokens.single(g, g.input("input", np.float32, ["count", 768]), len(kinds))
    return g, tokens, values.astype(np.float32)


@pytest.mark.parametrize(("kinds", "left"), [(3, 10), (20, 20), (40, 40)])
def test_a_picture_keeps_more_tokens_than_scheduled_if_they_differ(kinds, left):
    registers = len(merging.REGISTERS)
    g, tokens, values = tokens_of_kinds([0] * registers + [at % kinds for at in range(40)])
    importance = np.linspace(0, 0.01, 768, dtype=np.float32)
    merged = merging.merge(g, tokens, tokens.values, importance, registers + 10, dearest=0.05)
    sizes = run(g.model(merged.sizes), values)
    assert (len(sizes), sizes.sum()) == (registers + left, registers + 40)


def test_twins_become_one_token_and_the_first_stays_first():
    g, tokens, values = tokens_of_kinds([0, 1, 2, 1, 1, 3, 2])
    merged = merging.merge_twins(g, tokens, tokens.values)
    assert run(g.model(merged.sizes), values).ravel().tolist() == [1, 3, 2, 1]
    np.testing.assert_allclose(run(g.model(merged.values), values), values[[0, 1, 2, 5]], atol=0.06)


def test_a_narrowed_layer_is_exact_on_new_inputs_of_as_few_directions():
    chance = np.random.default_rng(0)
    inputs = chance.normal(size=(300, 8)) @ chance.normal(size=(8, 32)) + 5
    layer = checkpoint.Affine(chance.normal(size=(32, 64)), chance.normal(size=64))
    first, second = narrow(layer, inputs[:200], spreading_rotation(8))
    both = first.then(second)
    assert first.weight.shape == (32, 8)
    np.testing.assert_allclose(
        inputs[200:] @ both.weight + both.bias, inputs[200:] @ layer.weight + layer.bias, atol=1e-3
    )


def test_a_warm_start_neither_builds_nor_reaches_the_hub_nor_reports(model):
    script = f"""
import os, pathlib, sys
from lookalike.descriptors import base, semantic
semantic.prepare(base.Runtime(pathlib.Path({str(RUNTIME.cache)!r})))
assert not {{"huggingface_hub", "onnx", "torch"}} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_a_mirror_is_asked_even_with_a_timeout_of_years(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as mirror:
        threading.Thread(target=mirror.serve_forever).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{mirror.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
        }
        script = f"import {checkpoint.__name__} as it; it.download()"
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
        mirror.shutdown()
    assert "404" in done.stderr  # this mirror is empty


def test_loading_before_preparing_says_so_and_builds_nothing(tmp_path):
    with pytest.raises(LookalikeError, match="not prepared"):
        semantic.load(Runtime(tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_weights_folder_with_missing_or_other_files_is_refused(tmp_path):
    runtime = Runtime(tmp_path / "cache", weights=tmp_path)
    with pytest.raises(LookalikeError, match=r"Cannot read .*tokenizer\.model"):
        semantic.prepare(runtime)
    (tmp_path / "tokenizer.model").write_text("something else")
    with pytest.raises(LookalikeError, match="SHA-256"):
        semantic.prepare(runtime)


class TestSelfCheck:
    """Tiny graphs stand in for the towers, to play a CPU that computes wrongly."""

    @pytest.fixture
    def prepare_where(self, weights, tmp_path, monkeypatch):
        monkeypatch.setattr(checkpoint, "verify", lambda folder: None)
        folder = tmp_path / "weights"
        folder.mkdir()
        for name in checkpoint.SHA256:
            (folder / name).symlink_to(weights / name)
        runtime = Runtime(tmp_path, folder)

        def prepare(sound):
            def tower(name, kind, shape):
                def write(_, quantised):
                    g = Graph()
                    g.input("input", kind, shape)
                    vector = np.load(preparation.KNOWN_VECTORS)[name][None]
                    return g.model(g("Identity", vector if sound(name, quantised) else -vector))

                monkeypatch.setattr(towers, name, write)

            tower("vision", np.uint8, [224, 224, 3])
            tower("text", np.float32, [64, 768])
            semantic.prepare(runtime)
            return runtime

        return prepare

    def test_only_the_tower_that_fails_falls_back(self, prepare_where):
        runtime = prepare_where(lambda tower, quantised: tower == "text" or not quantised)
        assert Build.find(runtime).graphs == {
            "vision": "vision-fp32.onnx",
            "text": "text-int8.onnx",
        }

    def test_a_machine_that_fails_in_fp32_too_is_refused(self, prepare_where):
        with pytest.raises(LookalikeError, match="wrong vectors"):
            prepare_where(lambda tower, quantised: False)

    def test_a_deleted_graph_is_built_again(self, prepare_where):
        runtime = prepare_where(lambda tower, quantised: True)
        (folder_of(runtime) / "text-int8.onnx").unlink()
        with pytest.raises(LookalikeError, match="not prepared"):
            semantic.load(runtime)
        prepare_where(lambda tower, quantised: True)
        assert semantic.load(runtime).describe_texts(["cat"]).shape == (1, 768)

    def test_weights_changed_since_their_check_are_not_loaded(self, prepare_where):
        runtime = prepare_where(lambda tower, quantised: True)
        (runtime.weights / "tokenizer.model").unlink()
        (runtime.weights / "tokenizer.model").write_text("something else")
        with pytest.raises(LookalikeError, match="changed"):
            semantic.load(runtime)
