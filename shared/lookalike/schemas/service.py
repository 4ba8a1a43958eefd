from typing import Literal

from pydantic import Field

from lookalike.schemas.base import Answer, Body, Tag
from lookalike.schemas.collections import CollectionInfo, CollectionName

Role = Literal["extractor", "clusterer", "searcher"]


class Health(Answer):
    status: Literal["ok"] = "ok"


class Worker(Answer):
    id: str
    role: Role
    host: str
    pid: int
    descriptors: list[str]
    device: Literal["cpu", "gpu"] = Field("cpu", description="Where it runs models")


class Status(Answer):
    problems: list[str] = Field(description="What is wrong, in plain words")
    descriptors: list[str]
    collections: list[CollectionInfo]
    queued_images: int
    queued_jobs: int
    workers: list[Worker]


class NewKey(Body):
    name: Tag
    read_only: bool = False
    collection: CollectionName | None = Field(None, description="Default: every collection")


class Key(Answer):
    id: str
    name: str
    read_only: bool
    collection: str | None
    created: int


class IssuedKey(Key):
    key: str = Field(description="Shown once; only its hash is stored")


class Keys(Answer):
    keys: list[Key]
