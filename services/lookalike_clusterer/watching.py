"""Keeps watched folders current: at their events, at intervals, and when asked."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lookalike.errors import NotFound, Unavailable
from lookalike.library.folder_status import work_left
from lookalike.library.scanning import scan
from lookalike.records import FolderRecord
from lookalike.settings import Settings
from lookalike.storage import Store, folders
from lookalike.storage.collection import Collection
from lookalike.storage.tasks import TaskRecord
from lookalike.workers.patience import patiently
from lookalike_clusterer.events import Events
from lookalike_clusterer.pace import Pace

log = logging.getLogger(__name__)

_OFFLINE_SECONDS = 10  # between looks for a disk that is away
_REST = 20  # times as long as a scan took, so that a slow share is mostly left in peace


class Watchers:
    """A thread for each collection that has folders, so that a share that hangs stops no other."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._running: dict[str, _Watcher] = {}
        self._lock = threading.Lock()

    def wake(self) -> None:
        with self._lock, suppress(Unavailable):
            self._running = {uid: it for uid, it in self._running.items() if it.is_alive()}
            for collection in self._store.collections.all():
                if collection.uid in self._running:
                    self._running[collection.uid].bell.set()
                elif folders.folders(collection).count() or self._store.tasks.open_scans(
                    collection
                ):
                    self._running[collection.uid] = _Watcher(
                        self._store, self._settings, collection
                    )
                    self._running[collection.uid].start()


class _Watched:
    def __init__(self, folder: FolderRecord, own: Sequence[Path], bell: threading.Event) -> None:
        self.events = Events(folder, own, bell)
        self.pace = Pace()
        self.next_scan = 0.0
        self.scanned = 0.0  # when the last whole scan ended
        self.rest = 0.0


class _Watcher(threading.Thread):
    def __init__(self, store: Store, settings: Settings, collection: Collection) -> None:
        super().__init__(daemon=True)
        self.bell = threading.Event()
        self._store = store
        self._settings = settings
        self._collection = collection
        self._watched: dict[str, _Watched] = {}
        self._scanned_for: set[str] = set()  # the tasks that now wait only for the extractors

    def run(self) -> None:
        try:
            while patiently(self._round):
                self.bell.wait(0.1 if self._scanned_for else None)
                self.bell.clear()
        except NotFound:
            pass  # the collection has been deleted
        except Exception:
            log.exception("watching failed")
        finally:
            for watched in self._watched.values():
                watched.events.stop()

    def _round(self) -> bool:
        """False once there is nothing to watch."""
        collection = self._collection = self._store.collections.by_uid(self._collection.uid)
        tasks = self._store.tasks.open_scans(collection)
        current = folders.folders(collection).all()  # after the tasks, which may have added one
        for folder_id in self._watched.keys() - current.keys():
            self._watched.pop(folder_id).events.stop()
        asked = [task for task in tasks if task.id not in self._scanned_for]
        for folder in current.values():
            try:
                self._keep_current(folder, is_asked=bool(asked))
            except NotFound:  # no longer watched
                continue
            except Unavailable:
                raise
            except Exception as error:
                log.exception("a scan failed")
                for task in asked:
                    task.state, task.error = (
                        "failed",
                        f"The scan of {folder.path} failed: {error!r}",
                    )
        self._report(tasks, sum(work_left(collection, it)[1] for it in current.values()))
        return bool(current or self._scanned_for)

    def _keep_current(self, folder: FolderRecord, is_asked: bool) -> None:
        own = self._settings.own_folders
        watched = self._watched.get(folder.id) or _Watched(folder, own, self.bell)
        self._watched[folder.id], began = watched, time.monotonic()
        is_whole = is_asked or began >= watched.next_scan
        if is_whole:
            watched.events.listen(folder)  # first, so that no change falls between the two
        below = watched.events.take_scope()
        if is_whole or below is not None:
            watched.next_scan = began + _OFFLINE_SECONDS  # should it fail
            is_settled = scan(self._collection, folder, own, "" if is_whole else below or "")
            self._store.broker.wake("extractor")
            now, folder = time.monotonic(), folders.require_folder(self._collection, folder.id)
            if is_whole:
                watched.rest = _REST * (now - began)
                watched.scanned = now
            pause = self._settings.scan_seconds
            if folder.offline or not is_settled:
                pause = min(pause, _OFFLINE_SECONDS)
            watched.next_scan = watched.scanned + max(pause, watched.rest)
        watched.pace.measure(self._collection, folder)

    def _report(self, tasks: list[TaskRecord], left: int) -> None:
        for task in tasks:
            before = task.model_copy()
            if task.state != "failed":
                task.state, task.total = "running" if left else "done", max(task.total, left)
                task.finished = task.total - left
            if task != before or task.error:
                self._store.tasks.save_scan(self._collection, task)
        self._scanned_for = {task.id for task in tasks if task.state == "running"}
