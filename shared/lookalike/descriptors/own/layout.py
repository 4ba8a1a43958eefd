"""A model's files, as a folder and as one archive. The layout is that of Immich's CLIP models."""

import hashlib
import os
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, BinaryIO, Literal

from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from lookalike.errors import BadInput, TooLarge
from lookalike.schemas.base import explain

VISION = "visual/model.onnx"
PREPROCESSING = "visual/preprocess_cfg.json"
TEXT = "textual/model.onnx"
TOKENIZER = "textual/tokenizer.json"
TOKENIZER_SETTINGS = "textual/tokenizer_config.json"
SETTINGS = "config.json"

MAX_BYTES = 16 * 1024**3

Side = Annotated[int, Field(ge=8, le=1_024)]


class Preprocessing(BaseModel):
    size: Side | tuple[Side, Side]  # height, width
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"] = "bicubic"
    resize_mode: Literal["shortest", "squash", "longest"] = "shortest"
    fill_color: int = Field(0, ge=0, le=255)

    @property
    def width_and_height(self) -> tuple[int, int]:
        return (self.size, self.size) if isinstance(self.size, int) else self.size[::-1]


class _Cleaning(BaseModel):
    clean: str | None = None


class _TextSettings(BaseModel):
    context_length: int = Field(77, ge=1, le=8_192)
    tokenizer_kwargs: _Cleaning | None = None


class Settings(BaseModel):
    text_cfg: _TextSettings


class _Token(BaseModel):
    content: str


class TokenizerSettings(BaseModel):
    pad_token: str | _Token


def read[Described: BaseModel](folder: Path, name: str, kind: type[Described]) -> Described:
    try:
        return kind.model_validate_json((folder / name).read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        raise BadInput(f"The model's {name} is wrong. {explain(error)}") from error


def files_of(folder: Path) -> list[str]:
    """The names of those that make the model."""
    found = (path for path in (*folder.glob("*/*"), folder / SETTINGS) if path.is_file())
    names = sorted(filter(_belongs, (path.relative_to(folder).as_posix() for path in found)))
    wanted = [VISION, PREPROCESSING]
    if any(name.startswith("textual/") for name in names):
        wanted += [TEXT, TOKENIZER, TOKENIZER_SETTINGS, SETTINGS]
    if lacking := [name for name in wanted if name not in names]:
        raise BadInput(f"The model's folder has no {' and no '.join(lacking)}.")
    return names


def version_of(folder: Path) -> str:
    """The same for the same files, wherever and whenever they were saved."""
    whole = hashlib.sha256()
    for name in files_of(folder):
        with (folder / name).open("rb") as file:
            whole.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


def pack(folder: Path, archive: BinaryIO) -> None:
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        for name in files_of(folder):
            packed.write(folder / name, name)


def unpack(archive: BinaryIO | Path, folder: Path) -> None:
    """The model may lie in a folder within the archive, as when a person has zipped it."""
    try:
        with zipfile.ZipFile(archive) as packed:
            tops = [it for it in packed.namelist() if f"/{it}".endswith(f"/{VISION}")]
            if len(tops) != 1:
                raise BadInput(f"The archive must hold one {VISION}, and has {len(tops)}.")
            top = tops[0].removesuffix(VISION)
            inside = (it for it in packed.infolist() if it.filename.startswith(top))
            entries = [it for it in inside if _belongs(it.filename.removeprefix(top))]
            if sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise TooLarge(f"A model may take {MAX_BYTES >> 30} GB at most.")
            for entry in entries:
                path = folder / entry.filename.removeprefix(top)
                path.parent.mkdir(parents=True, exist_ok=True)
                with packed.open(entry) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BadInput(f"The model is not a whole, plain ZIP archive: {error}") from error


def install(archive: BinaryIO, folder: Path) -> None:
    """Whole or not at all, into a folder named by its version. Several may do it at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as staging:
        unpack(archive, unpacked := Path(staging, "model"))
        if version_of(unpacked) != folder.name:
            raise BadInput("Its files are not those that were added.")
        for name in files_of(unpacked):
            with (unpacked / name).open("rb") as file:
                os.fsync(file.fileno())
        try:
            unpacked.rename(folder)
        except OSError:
            if not folder.exists():
                raise


def _belongs(name: str) -> bool:
    """A large graph keeps its weights in files beside it, under any name."""
    path = PurePosixPath(name)
    is_beside_graph = len(path.parts) == 2 and path.parts[0] in ("visual", "textual")
    is_other = name.endswith("/") or path.name.startswith(".") or path.suffix == ".armnn"
    return name == SETTINGS or (is_beside_graph and not is_other)
