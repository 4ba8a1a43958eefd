"""The backup that a stack takes of itself each day: records and vectors, and no picture.

Emptying the trash promises that nothing is left, so it also ends the generations made before.
"""

import time
from pathlib import Path

from lookalike.errors import LookalikeError, Unavailable
from lookalike.maintenance.backup import Backup
from lookalike.maintenance.folder import Folder, Generation
from lookalike.maintenance.generations import drop
from lookalike.settings import Settings
from lookalike.storage import Store, history
from lookalike.storage.room import Room
from lookalike.storage.staging import has_content

_DAY_SECONDS = 24 * 3_600


def folders(backups: Path) -> list[Path]:
    """One for each origin, so that a stack which has lost its Redis leaves the old one's alone."""
    return sorted(path.parent for path in backups.glob("*/generations"))


def keep_up(store: Store, settings: Settings) -> None:
    """Take one if it is due. Status shows a failure until a later call succeeds."""
    if not settings.backups_folder:
        return
    failure = None
    try:
        folder = _folder(store, settings.backups_folder)
        if folder.path.exists() or (settings.daily_backups and has_content(store)):
            with folder.writing(store.database.origin(), wait=True):
                _renew(store, settings, folder)
    except Unavailable:  # an outage or a full disk, which Status names already
        return
    except (LookalikeError, OSError) as error:
        failure = f"The daily backup into {settings.backups_folder} fails: {error}"
    history.note_backup_failure(store.database, failure)


def forget_erased(store: Store, settings: Settings) -> None:
    """Call it after emptying a trash. If the caller dies first, `keep_up` does the same."""
    if (
        settings.backups_folder
        and (folder := _folder(store, settings.backups_folder)).path.exists()
    ):
        keep_up(store, settings)
        if _outdated(store, folder):
            raise Unavailable(f"It is erased, but not yet from the backups in {folder.path}.")


def _renew(store: Store, settings: Settings, folder: Folder) -> None:
    generations, outdated = folder.generations(), _outdated(store, folder)
    last = generations[-1] if generations else None
    is_fresh = last and time.time() - last.created.timestamp() < _DAY_SECONDS
    if (is_fresh and last not in outdated) or not settings.daily_backups:
        if outdated:
            drop(folder, outdated)
        return
    try:
        Room(settings.stores_folder).require_for_records()
        Backup(store, folder, pictures=False).run(lambda *_: None)
    finally:
        drop(folder, [*outdated, *folder.generations()[: -settings.daily_backups]])


def _outdated(store: Store, folder: Folder) -> list[Generation]:
    emptying = history.last_emptying(store.database)
    return [it for it in folder.generations() if emptying not in (None, it.emptying)]


def _folder(store: Store, backups: Path) -> Folder:
    return Folder(backups / store.database.origin())
