from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from lookalike.schemas.base import Answer, Body

FolderPath = Annotated[
    str,
    StringConstraints(min_length=1, max_length=4_096, pattern=r"^[^\x00]*$"),
    Field(description="An absolute path, as the service sees it"),
]
Patterns = Annotated[
    list[Annotated[str, StringConstraints(min_length=1, max_length=1_024)]],
    Field(max_length=100, description="What to leave out, as in a .gitignore: `*.png`, `drafts/`"),
]
KeepInStep = Annotated[
    Literal["off", "sidecars", "embed"],
    Field(description="Where the service writes tags by itself, while the folder is writable"),
]


class FolderSettings(Body):
    """What is not given stays as it is."""

    writable: bool | None = Field(None, description="Whether the service may change it when asked")
    keep_in_step: KeepInStep | None = None
    exclude: Patterns | None = None
    labels: Annotated[str, StringConstraints(max_length=4_096, pattern=r"^[^\x00]*$")] | None = (
        Field(None, description="The absolute path of a label sheet; empty for none")
    )
    tags_from_folder: bool | None = None


class NewFolder(FolderSettings):
    path: FolderPath


class FolderChange(FolderSettings):
    path: FolderPath | None = Field(None, description="Where the same folder is now")


class Offline(Answer):
    name: str = Field(description="A subfolder; empty for the whole folder")
    cause: str


class Pass(Answer):
    left: int = Field(description="Files")
    seconds: int | None = Field(description="The time left, once it can be estimated")


class Folder(Answer):
    id: str
    path: str
    online: bool
    files: int = Field(description="Its image files that are shown")
    writable: bool
    keep_in_step: KeepInStep
    exclude: list[str]
    labels: str | None
    tags_from_folder: bool
    scanned: int | None = Field(description="Unix time of the last whole scan")
    offline: list[Offline]
    first_pass: Pass = Field(description="Until all can be browsed")
    second_pass: Pass = Field(description="Until all can be searched")
    missing: int = Field(description="Files that have gone, whose tags wait for their return")
    failed: int = Field(description="Files that `failures` lists")
    stored_copies: int = Field(description="Files of which an earlier upload is still stored")
    problems: list[str] = Field(description="With its label sheet")


class Folders(Answer):
    folders: list[Folder]


class FailedFile(Answer):
    name: str
    cause: str


class FailedFiles(Answer):
    failures: list[FailedFile]
    total: int
