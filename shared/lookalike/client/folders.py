"""Watched folders. Paths are as the service sees them; a relative one starts from here."""

from pathlib import Path
from typing import Any

from lookalike.client.requests import AnyPath, Requests, listed
from lookalike.client.transport import segment
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.folders import FailedFiles, Folder, FolderChange, Folders, NewFolder
from lookalike.schemas.tasks import Accepted


class FolderRequests(Requests):
    def watch(self, path: AnyPath, **settings: Any) -> str:
        """Its task is done when the folder is searchable. The service then keeps it current."""
        body = NewFolder(**_fields(path=path, **settings))
        return self._call("POST /folders", Accepted, body).task_id

    def scan(self) -> str:
        return self._call("POST /scan", Accepted).task_id

    def folders(self) -> list[Folder]:
        return self._call("GET /folders", Folders).folders

    def change_folder(self, folder_id: str, **settings: Any) -> str:
        body = FolderChange(**_fields(**settings))
        return self._call(f"PATCH /folders/{segment(folder_id)}", Accepted, body).task_id

    def failures(self, folder_id: str, **page: Any) -> FailedFiles:
        return self._call(f"GET /folders/{segment(folder_id)}/failures", FailedFiles, Page(**page))

    def stop_watching(self, folder_id: str) -> Changed:
        return self._call(f"DELETE /folders/{segment(folder_id)}", Changed)

    def forget_missing(self, folder_id: str) -> Changed:
        return self._call(f"DELETE /folders/{segment(folder_id)}/missing", Changed)

    def free_copies(self, folder_id: str) -> Changed:
        return self._call(f"DELETE /folders/{segment(folder_id)}/copies", Changed)


def _fields(**settings: Any) -> dict[str, Any]:
    for name in ("path", "labels"):
        if settings.get(name):
            settings[name] = str(Path(settings[name]).expanduser().absolute())
    return {name: listed(value) for name, value in settings.items()}
