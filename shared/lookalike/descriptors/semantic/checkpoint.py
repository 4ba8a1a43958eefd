"""The pinned weights: where they come from, and how they are read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open

from lookalike.arrays import Floats
from lookalike.errors import LookalikeError

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
TENSORS = "model.safetensors"
VOCABULARY = "tokenizer.model"
SHA256 = {
    VOCABULARY: "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    TENSORS: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
}

WIDTH = 768
HEADS = 12
LAYERS = 12
SIDE = 224
PATCH = 16
TEXT_LENGTH = 64


def download() -> Path:
    """The hub cache's folder for the pinned revision. Files already there cost no request."""
    from huggingface_hub import constants, hf_hub_download

    # Mirrors of the hub ask for years here, and httpcore2 overflows on more than 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION) for name in SHA256]
    except Exception as error:  # the hub, its HTTP client and its transfer library share no base
        raise LookalikeError(
            f"Could not download {REPOSITORY} from the model hub: {error} Without a network, "
            f"put {TENSORS} and {VOCABULARY} in a folder and name it in LOOKALIKE_WEIGHTS."
        ) from error
    return Path(paths[0]).parent


def verify(folder: Path) -> None:
    """Raise unless the folder holds exactly the pinned files."""
    for name, expected in SHA256.items():
        try:
            with (folder / name).open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise LookalikeError(
                f"Cannot read {folder / name}: {error.strerror}. LOOKALIKE_WEIGHTS needs "
                f"{TENSORS} and {VOCABULARY} from {REPOSITORY}, revision {REVISION}."
            ) from error
        if found != expected:
            raise LookalikeError(
                f"{folder / name} is damaged or is not the file of {REPOSITORY}, revision "
                f"{REVISION}: its SHA-256 is {found}, not {expected}."
            )


@dataclass(frozen=True)
class Affine:
    """y = x @ weight + bias, with weight (inputs, outputs)."""

    weight: Floats
    bias: Floats

    def then(self, other: Affine) -> Affine:
        return Affine(self.weight @ other.weight, self.bias @ other.weight + other.bias)

    def after(self, gain: Floats, shift: Floats) -> Affine:
        """The map x -> self(x * gain + shift)."""
        return Affine(gain[:, None] * self.weight, shift @ self.weight + self.bias)


class Tensors:
    """One tower's tensors by name, read from the memory-mapped file as they are asked for."""

    def __init__(self, folder: Path, tower: str) -> None:
        self._file: Any = safe_open(folder / TENSORS, "np")
        self._prefix = f"{tower}_model."

    def __getitem__(self, name: str) -> Floats:
        tensor: Floats = self._file.get_tensor(self._prefix + name)
        return tensor

    def row(self, name: str, index: int) -> Floats:
        row: Floats = self._file.get_slice(self._prefix + name)[index : index + 1][0]
        return row

    def linear(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"].T, self[f"{name}.bias"])

    def norm(self, name: str) -> tuple[Floats, Floats]:
        """A layer norm's gain and shift."""
        return self[f"{name}.weight"], self[f"{name}.bias"]
