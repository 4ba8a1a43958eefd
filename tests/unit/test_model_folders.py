import io
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from lookalike.descriptors import SPECS, Words, fitted, sessions
from lookalike.descriptors.own import layout, model
from lookalike.descriptors.own.trial import try_apart, try_here
from lookalike.errors import BadInput
from tests.support import models


@pytest.fixture
def folder(tmp_path):
    return models.write_model(tmp_path / "model")


def test_a_sound_model_is_described_the_same_in_a_process_of_its_own(folder):
    spec = try_here("tiny", folder)
    assert (spec.width, spec.side, spec.unit, spec.reads_text) == (12, 32, True, True)
    apart = try_apart("tiny", folder)
    assert (apart, apart.words) == (spec, spec.words)


def test_words_and_pictures_meet(folder):
    loaded = model.load(folder, threads=1)
    pictures = [loaded.describe(Image.new("RGB", (50, 9), it)) for it in ("red", "lime", "blue")]
    texts = loaded.describe_texts(["RED!", "  green ", "blue " * 99 + "\ud83d"])
    assert (texts @ np.transpose(pictures)).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("mode", "colour"),
    [("squash", (1 / 3, 0, 2 / 3)), ("shortest", (1, 0, 0)), ("longest", (1 / 9, 0, 2 / 9))],
)
def test_a_picture_is_fitted_and_scaled_as_the_description_says(tmp_path, mode, colour):
    folder = models.write_model(tmp_path, text=False, resize_mode=mode)
    picture = Image.new("RGB", (300, 100), "blue")
    picture.paste("red", (100, 0, 200, 100))
    expected = (np.array(colour) - 0.4) @ models.axes(12, 0)
    loaded = model.load(folder, threads=1)
    assert loaded.describe(picture) @ expected / np.linalg.norm(expected) > 0.999
    assert loaded.describe(Image.new("L", (5_000, 1))).shape == (12,)


def test_the_version_follows_the_contents_and_nothing_else(folder, tmp_path):
    version = layout.version_of(folder)
    moved = shutil.copytree(folder, tmp_path / "moved")
    for name in ("README.md", "visual/.DS_Store", "visual/model.armnn"):
        (moved / name).write_text("not the model")
    assert layout.version_of(moved) == version
    models.write_model(moved, resize_mode="squash")
    assert layout.version_of(moved) != version


def test_an_archive_gives_back_the_model_and_nothing_outside_its_folder(folder, tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        for name in layout.files_of(folder):
            packed.write(folder / name, f"my model/{name}")
        for name in ("my model/../stray", "my model/visual/..", "my model/visual/../../stray"):
            packed.writestr(name, "x")
    layout.unpack(archive, tmp_path / "out" / "in")
    assert layout.version_of(tmp_path / "out" / "in") == layout.version_of(folder)
    assert not list(tmp_path.rglob("stray"))
    with pytest.raises(BadInput, match="not a whole"):
        layout.unpack(io.BytesIO(archive.getvalue()[:-30]), tmp_path / "cut")


def vision(body):
    return lambda folder: models.write_vision(folder, f"{models.MEAN_COLOUR} {body}")


def replaced(name, content):
    return lambda folder: (folder / name).write_text(content)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / layout.TOKENIZER).unlink(), "no textual/tokenizer.json"),
        (replaced(layout.VISION, "version https://git-lfs"), "visual/model.onnx does not load"),
        (replaced(layout.PREPROCESSING, '{"size": 32}'), "preprocess_cfg.json is wrong.*mean"),
        (replaced(layout.TOKENIZER, "{"), "text tower does not load"),
        (replaced(layout.TOKENIZER_SETTINGS, '{"pad_token": "<pad>"}'), "lacks its pad token"),
        (lambda folder: models.write_model(folder, size=64), "invalid dimensions"),
        (vision("zero = Sub(colour, colour) vector = Div(zero, zero)"), "NaN"),
        (vision("vector = RandomNormal <shape = [1, 12]> ()"), "two vectors"),
        (vision("vector = Constant <value = float[1, 2] {1, 2}> ()"), "from noise"),
        (lambda folder: models.write_text(folder, width=9), "12 values, and its texts 9"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(folder, spoil, cause):
    spoil(folder)
    with pytest.raises(BadInput, match=cause):
        try_here("tiny", folder)


def test_towers_that_do_not_belong_together_get_a_warning(folder):
    assert try_here("tiny", folder).warning is None
    models.write_text(folder, sign=-1)
    assert "belong together" in try_here("tiny", folder).warning


def test_a_vector_of_zeros_still_gets_a_direction(tmp_path):
    loaded = model.load(models.write_model(tmp_path, mean=[0, 0, 0]), threads=1)
    assert np.linalg.norm(loaded.describe(Image.new("RGB", (9, 9)))) == pytest.approx(1)


def test_constants_measured_around_siglips_origin_are_siglips():
    mean = np.zeros(768)
    for at, value in Words().origin:
        mean[at] = value
    measured = Words.around(mean.tolist())
    assert (measured.vagueness, measured.spread) == pytest.approx((0.88, 0.02), rel=0.02)


def test_the_released_identities_stand_and_refitted_constants_would_change_one():
    assert [spec.identity for spec in SPECS.values()] == [
        "semantic@siglip2-b16-224.75de2d5.1",
        "classic@1",
        "haar@1",
        "haar-color@2",
    ]
    assert fitted("1", "scalings/haar.npz", "00000000") != "1"


def test_a_gpu_build_that_cannot_load_cuda_counts_as_a_cpu(monkeypatch):
    runtime, preloaded = sessions.onnxruntime, []
    real = runtime.InferenceSession
    listed = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime, "get_available_providers", lambda: listed)
    monkeypatch.setattr(runtime, "preload_dlls", lambda: preloaded.append(True))
    monkeypatch.setattr(runtime, "InferenceSession", lambda graph, *_: real(graph))
    assert (sessions.device.__wrapped__(), preloaded) == ("cpu", [True])
