"""Trying a model on a known picture before it is trusted with any other."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from lookalike.descriptors import OWN, Spec, Words
from lookalike.descriptors.own import layout
from lookalike.errors import BadInput

MAX_WIDTH = 4_096

_SECONDS = 240
_OTHER_TEXTS = (
    *("dog", "car", "people", "kitchen", "bread", "bicycle", "portrait", "street at night"),
    *("invoice", "shoes", "cat on a sofa", "football", "office", "wedding", "piano", "train"),
)


def try_apart(name: str, folder: Path) -> Spec:
    """In a process of its own: a bad graph may crash or hang it, and a good one is large."""
    command = [sys.executable, "-P", "-m", __name__, name, str(folder)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise BadInput(f"The model did not answer within {_SECONDS} s.") from error
    if done.returncode:
        raise BadInput("The model crashed the runtime. Is it damaged, or is memory short?")
    outcome = json.loads(done.stdout.splitlines()[-1])
    if isinstance(outcome, str):
        raise BadInput(outcome)
    return TypeAdapter(Spec).validate_python(outcome)


def try_here(name: str, folder: Path) -> Spec:
    """The model's description, or `BadInput` with what is wrong with it."""
    import numpy as np
    from PIL import Image

    from lookalike.descriptors import known
    from lookalike.descriptors.own import model

    version, loaded = layout.version_of(folder), model.load(folder, threads=1)
    picture = Image.fromarray(known.pixels())
    noise = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    with _blaming(layout.VISION, folder):
        vector, again, smaller, other = map(
            loaded.describe, (picture, picture, picture.resize((180, 180)), Image.fromarray(noise))
        )
    if len(vector) > MAX_WIDTH:
        raise BadInput(f"The model's vectors have {len(vector)} values. The limit is {MAX_WIDTH}.")
    if vector @ again < 0.999:
        raise BadInput("The model gives one picture two vectors. Export it in evaluation mode.")
    if not vector @ other < vector @ smaller:
        raise BadInput("The model does not tell a known picture from noise.")

    words = warning = None
    if isinstance(loaded, model.PicturesAndTexts):
        with _blaming("text tower", folder):
            texts = loaded.describe_texts([known.TEXT, *_OTHER_TEXTS])
        if texts.shape[1] != len(vector):
            raise BadInput(
                f"The model's pictures have {len(vector)} values, and its texts {texts.shape[1]}."
            )
        # No refusal, as a model of X-rays need know nothing of hills.
        if texts[0] @ vector <= np.quantile(texts[1:] @ vector, 0.75):
            warning = (
                "It does not match a drawn landscape to its caption. Do its towers, its "
                "tokenizer and its preprocessing belong together?"
            )
        words = Words.around(texts[1:].mean(axis=0).tolist())
    side = max(loaded.preprocessing.width_and_height)
    return Spec(name, OWN, version, len(vector), unit=True, side=side, words=words, warning=warning)


@contextmanager
def _blaming(part: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except Exception as error:  # the runtime's failures have no base of their own
        cause = " ".join(str(error).replace(f"{folder}/", "").split())[:500]
        raise BadInput(f"The model's {part} does not load or run: {cause}") from error


if __name__ == "__main__":
    try:
        print(TypeAdapter(Spec).dump_json(try_here(sys.argv[1], Path(sys.argv[2]))).decode())
    except BadInput as refusal:
        print(json.dumps(str(refusal)))
