"""Adding, reading and editing images."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import batched
from pathlib import Path
from typing import Any, Literal

from lookalike.client.importing import Importer, ImportReport
from lookalike.client.requests import AnyPath, File, Requests, as_part, listed
from lookalike.client.transport import LONG_PATIENCE, segment
from lookalike.limits import MAX_PAGE_SIZE
from lookalike.schemas.base import Changed
from lookalike.schemas.collections import (
    CollectionInfo,
)
from lookalike.schemas.images import (
    Browse,
    ChangedImages,
    Edit,
    Edits,
    Image,
    ImageEdit,
    Images,
    Lookup,
    Manifest,
    ManifestEntry,
    Since,
)
from lookalike.schemas.tasks import Accepted


class ImageRequests(Requests):
    def add(
        self,
        *paths: AnyPath,
        labels: AnyPath | None = None,
        tags: Sequence[str] = (),
        tags_from_folder: bool = False,
        progress: Callable[[int, int], None] = lambda finished, total: None,
    ) -> ImportReport:
        """Add files and folders, and wait until they are searchable. Sends only what is missing."""
        from lookalike.files.gather import gather  # no other request needs its label readers

        ManifestEntry(tags=listed(tags))
        self._call("GET ", CollectionInfo)
        found = gather([*map(Path, paths)], Path(labels) if labels else None, tags_from_folder)
        return Importer(self, self._transport, progress).run(found, tags)

    def upload(
        self,
        files: Sequence[File],
        manifest: Sequence[ManifestEntry] = (),
        sidecars: Sequence[File] = (),
    ) -> str:
        """One request. Once it returns, the files are stored."""
        entries = Manifest.model_validate(manifest)
        fields = {"manifest": entries.model_dump_json(exclude_defaults=True)} if manifest else {}
        with ExitStack() as opened:
            parts = [("files", as_part(file, opened)) for file in files]
            parts += [("sidecars", as_part(file, opened)) for file in sidecars]
            return self._call(
                "POST /images", Accepted, files=parts or None, data=fields, patience=LONG_PATIENCE
            ).task_id

    def get(self, image_id: str) -> Image:
        return self._call(f"GET /images/{segment(image_id)}", Image)

    def look_up(self, ids: Sequence[str] = (), keys: Sequence[str] = ()) -> list[Image]:
        """Those of the images that the collection has."""
        asked = [Lookup(ids=list(batch)) for batch in batched(ids, MAX_PAGE_SIZE)]
        asked += [Lookup(keys=list(batch)) for batch in batched(keys, MAX_PAGE_SIZE)]
        answers = (self._call("POST /lookup", Images, it, patience=LONG_PATIENCE) for it in asked)
        return [image for answer in answers for image in answer.images]

    def images(self, **page: Any) -> Images:
        return self._call("GET /images", Images, Browse(**page))

    def edit(self, image_id: str, **edit: Any) -> Image:
        body = Edit(**{name: listed(value) for name, value in edit.items()})
        return self._call(f"PATCH /images/{segment(image_id)}", Image, body)

    def edit_many(self, edits: list[ImageEdit]) -> int:
        return self._call(
            "PATCH /images", Changed, Edits(edits=edits), patience=LONG_PATIENCE
        ).images

    def changes(self, since: int | None = None) -> ChangedImages:
        """The images that changed since an earlier answer's `revision`."""
        return self._call("GET /changes", ChangedImages, Since(since=since))

    def download(
        self, image_id: str, kind: Literal["original", "thumbnail", "preview"] = "original"
    ) -> bytes:
        return self._transport.request("GET", f"{self._path}/images/{segment(image_id)}/{kind}")
