from lookalike.library import folder_status, folders
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.folders import FailedFiles, FolderChange, Folders, NewFolder
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.context import gateway, store
from lookalike_gateway.routing import Api, accepted

api = Api("folders", "/api/v1/collections/<collection>")


@api.route("GET /folders")
def list_folders(collection: Collection) -> Folders:
    """List the watched folders, with the progress of each"""
    return Folders(folders=folder_status.describe_folders(collection))


@api.route("POST /folders", 202, access="owner")
def watch_folder(collection: Collection, body: NewFolder) -> Accepted:
    """Read a folder in place, and keep it current

    The task is done when its pictures are searchable. No original is copied.
    """
    return accepted(folders.watch(store(), collection, body, gateway().settings.own_folders))


@api.route("PATCH /folders/<folder_id>", 202, access="owner")
def change_folder(collection: Collection, folder_id: str, body: FolderChange) -> Accepted:
    """Change a folder's settings, or point it at its new path"""
    own = gateway().settings.own_folders
    return accepted(folders.change(store(), collection, folder_id, body, own))


@api.route("DELETE /folders/<folder_id>", access="owner")
def stop_watching(collection: Collection, folder_id: str) -> Changed:
    """Stop watching a folder

    Its images go to the trash, and come back whole if it is watched again within 30 days.
    """
    return folders.stop_watching(collection, folder_id)


@api.route("GET /folders/<folder_id>/failures")
def list_failures(collection: Collection, folder_id: str, asked: Page) -> FailedFiles:
    """List the files that could not be read, with the cause for each"""
    return folder_status.list_failures(collection, folder_id, asked)


@api.route("DELETE /folders/<folder_id>/missing")
def forget_missing(collection: Collection, folder_id: str) -> Changed:
    """Put the files that are missing or offline in the trash"""
    return folders.forget_missing(collection, folder_id)


@api.route("DELETE /folders/<folder_id>/copies", access="owner")
def free_copies(collection: Collection, folder_id: str) -> Changed:
    """Free the stored copies of files that were uploaded before their folder was watched"""
    return folders.free_copies(collection, folder_id)


@api.route("POST /scan", 202)
def scan(collection: Collection) -> Accepted:
    """Look for changes in the watched folders now

    The task is done when they are searchable.
    """
    return accepted(folders.request_scan(store(), collection))
