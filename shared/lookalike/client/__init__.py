"""A typed client for a running service. docs/reference/client.md shows it in use."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

from lookalike.client.collection import Collection
from lookalike.client.transport import Transport, locate, segment
from lookalike.descriptors.own import layout
from lookalike.schemas.collections import CollectionInfo, Collections, NewCollection
from lookalike.schemas.descriptors import DescriptorInfo, DescriptorList
from lookalike.schemas.service import IssuedKey, Key, Keys, NewKey, Status
from lookalike.schemas.storefront import Storefront
from lookalike.schemas.tasks import Task
from lookalike.schemas.trash import RestoreCollection, TrashedCollection, TrashedCollections

__all__ = ["Client", "Collection"]


class Client:
    """Failures raise the exceptions of `lookalike.errors`.

    While the service is unavailable, a request is tried again for `patience` seconds. Imports and
    `wait` keep trying for at least ten minutes.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, patience: float = 3
    ) -> None:
        self._transport = Transport(*locate(url, api_key), patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def collection(self, name: str = "default") -> Collection:
        return Collection(self._transport, name)

    def collections(self) -> list[CollectionInfo]:
        return self._transport.call("GET /collections", Collections).collections

    def create_collection(self, name: str, descriptors: list[str] | None = None) -> Collection:
        body = NewCollection(name=name, descriptors=descriptors)
        self._transport.call("POST /collections", CollectionInfo, body, repeatable=False)
        return self.collection(name)

    def descriptors(self) -> list[DescriptorInfo]:
        return self._transport.call("GET /descriptors", DescriptorList).descriptors

    def add_model(self, name: str, folder: str | PathLike[str]) -> DescriptorInfo:
        """A folder of ONNX files, as docs/reference/models.md describes it."""
        with TemporaryFile() as archive:
            layout.pack(Path(folder), archive)
            archive.seek(0)
            return self._transport.call(
                f"PUT /descriptors/{segment(name)}",
                DescriptorInfo,
                content=archive,
                headers={"Content-Type": "application/zip"},
                timeout=3_600,
                repeatable=False,
            )

    def remove_model(self, name: str) -> None:
        self._transport.request("DELETE", f"/descriptors/{segment(name)}", repeatable=False)

    def trashed_collections(self) -> list[TrashedCollection]:
        return self._transport.call("GET /trash", TrashedCollections).collections

    def restore_collection(self, trash_id: str, name: str | None = None) -> Collection:
        line, body = f"POST /trash/{segment(trash_id)}/restore", RestoreCollection(name=name)
        return self.collection(
            self._transport.call(line, CollectionInfo, body, repeatable=False).name
        )

    def erase_collection(self, trash_id: str) -> None:
        """For good."""
        self._transport.request("DELETE", f"/trash/{segment(trash_id)}", repeatable=False)

    def task(self, task_id: str) -> Task:
        return self._transport.call(f"GET /tasks/{segment(task_id)}", Task)

    def wait(self, task_id: str, progress: Callable[[Task], None] = lambda task: None) -> Task:
        """Until the task is done. A task that fails raises; a file that fails does not."""
        return self._transport.wait(task_id, progress)

    def status(self) -> Status:
        return self._transport.call("GET /status", Status)

    def keys(self) -> list[Key]:
        return self._transport.call("GET /keys", Keys).keys

    def issue_key(
        self,
        name: str,
        *,
        read_only: bool = False,
        collection: str | None = None,
        storefront: dict[str, Any] | None = None,
    ) -> IssuedKey:
        """With the terms of a `storefront`, such as its `origins`, it is safe to publish."""
        terms = None if storefront is None else Storefront(**storefront)
        body = NewKey(name=name, read_only=read_only, collection=collection, storefront=terms)
        return self._transport.call("POST /keys", IssuedKey, body, repeatable=False)

    def revoke_key(self, key_id: str) -> None:
        self._transport.request("DELETE", f"/keys/{segment(key_id)}")
