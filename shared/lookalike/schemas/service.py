from typing import Literal, Self

from pydantic import Field, model_validator

from lookalike.schemas.base import Answer, Body, Tag
from lookalike.schemas.collections import CollectionInfo, CollectionName
from lookalike.schemas.storefront import Storefront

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
    collections: list[str] = Field([], description="Those that a searcher has in memory")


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
    storefront: Storefront | None = Field(None, description="Makes it safe to publish in a page")

    @model_validator(mode="after")
    def _narrowed(self) -> Self:
        if self.storefront and not self.collection:
            raise ValueError("A storefront key needs a collection")
        self.read_only |= bool(self.storefront)
        return self


class Key(Answer):
    id: str
    name: str
    read_only: bool
    collection: str | None
    storefront: Storefront | None = None
    created: int


class IssuedKey(Key):
    key: str = Field(description="Shown once; only its hash is stored")


class Keys(Answer):
    keys: list[Key]
