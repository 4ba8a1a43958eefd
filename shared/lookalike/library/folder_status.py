"""How far a watched folder has come, and what is wrong with it."""

from collections.abc import Mapping

from lookalike.records import FolderRecord
from lookalike.schemas.base import Page
from lookalike.schemas.folders import FailedFile, FailedFiles, Folder, Offline, Pass
from lookalike.storage import folders
from lookalike.storage.collection import Collection


def work_left(collection: Collection, folder: FolderRecord) -> tuple[int, int]:
    """The files that are not browsable yet, and those that are not searchable yet."""
    due, (unseen, pending) = collection.database.read_at_once(
        [
            ("HLEN", folders.due(collection, folder.id).key),
            ("HMGET", collection.key("state"), f"unseen:{folder.id}", f"pending:{folder.id}"),
        ]
    )
    return due + int(unseen or 0), due + int(pending or 0)


def describe_folders(collection: Collection) -> list[Folder]:
    watched = sorted(folders.folders(collection).all().values(), key=lambda it: it.path)
    return [_describe(collection, folder, collection.state()) for folder in watched]


def list_failures(collection: Collection, folder_id: str, page: Page) -> FailedFiles:
    folders.require_folder(collection, folder_id)
    failed = sorted(folders.failures(collection, folder_id).all().items())
    listed = [FailedFile(name=name, cause=it.cause) for name, it in failed[page.window]]
    return FailedFiles(failures=listed, total=len(failed))


def outages(collection: Collection) -> list[str]:
    return [
        f"{folder.path}/{name}".removesuffix("/")
        + f" is offline ({cause.removesuffix('.')}). Searches go on from its thumbnails."
        for folder in folders.folders(collection).all().values()
        for name, cause in folder.offline[:5]
    ]


def _describe(collection: Collection, folder: FolderRecord, state: Mapping[str, bytes]) -> Folder:
    def count(kind: str) -> int:
        return int(state.get(f"{kind}:{folder.id}", 0))

    unseen, pending = work_left(collection, folder)
    first, second = (
        round(left / pace) if pace else None if left else 0
        for left, pace in zip((unseen, pending), folder.paces, strict=True)
    )
    return Folder(
        **folder.model_dump(exclude={"offline", "labels_version", "paces"}),
        online=folder.online,
        files=count("images") + count("pending") - count("unseen"),
        offline=[Offline(name=name.removesuffix("/"), cause=it) for name, it in folder.offline],
        first_pass=Pass(left=unseen, seconds=first),
        second_pass=Pass(left=pending, seconds=second and second + (first or 0)),
        missing=count("missing"),
        failed=folders.failures(collection, folder.id).count(),
        stored_copies=count("copies"),
    )
