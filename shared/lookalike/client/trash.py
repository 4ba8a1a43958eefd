"""Deleting, restoring and undoing."""

import os
from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from lookalike.client.requests import AnyPath, Requests
from lookalike.client.transport import segment
from lookalike.errors import BadInput
from lookalike.files.folders import digest
from lookalike.files.walking import as_text
from lookalike.limits import MAX_PAGE_SIZE
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.trash import Deletion, FileOnDisk, Restoration, Steps, Trash


class TrashRequests(Requests):
    def delete(self, *ids: str, keys: Sequence[str] = (), paths: Sequence[AnyPath] = ()) -> int:
        """Put images, or by key or path single files, in the trash. Counts the images."""
        asked = [Deletion(ids=list(batch)) for batch in batched(ids, MAX_PAGE_SIZE)]
        asked += [Deletion(keys=list(batch)) for batch in batched(keys, MAX_PAGE_SIZE)]
        asked += [
            Deletion(files=list(batch)) for batch in batched(map(_on_disk, paths), MAX_PAGE_SIZE)
        ]
        return sum(self._call("POST /delete", Changed, it).images for it in asked)

    def delete_where(self, where: Mapping[str, Any] | None = None, **filters: Any) -> int:
        """Put the files that pass a filter in the trash. Counts the images."""
        body = Deletion(where=dict(where or {}), **filters)
        return self._call("POST /delete", Changed, body).images

    def trash(self, **page: Any) -> Trash:
        return self._call("GET /trash", Trash, Page(**page))

    def restore(self, *ids: str) -> int:
        asked = (Restoration(ids=list(batch)) for batch in batched(ids, MAX_PAGE_SIZE))
        return sum(self._call("POST /trash/restore", Changed, it).images for it in asked)

    def empty_trash(self) -> int:
        """For good. No earlier step can be undone after it."""
        return self._call("DELETE /trash", Changed).images

    def steps(self, **page: Any) -> Steps:
        return self._call("GET /steps", Steps, Page(**page))

    def undo(self, step: str) -> int:
        """Any step: a bulk acceptance, a rename, a deletion. Returns how many images changed."""
        return self._call(f"DELETE /steps/{segment(step)}", Changed).images


def _on_disk(given: AnyPath) -> FileOnDisk:
    path = Path(given).absolute()
    if not (sha256 := digest(path)):
        raise BadInput(f"{as_text(path)} is neither an image's id nor a file that can be read.")
    return FileOnDisk(sha256=sha256, path=as_text(os.path.normpath(path)))
