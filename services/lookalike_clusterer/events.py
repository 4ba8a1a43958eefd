"""The system's word that something in a folder has changed. Network shares send none."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue

import watchfiles

from lookalike.files.survey import Tree
from lookalike.records import FolderRecord

log = logging.getLogger(__name__)
logging.getLogger("watchfiles").setLevel(logging.WARNING)


class Events:
    def __init__(self, folder: FolderRecord, own: Sequence[Path], bell: threading.Event) -> None:
        self._tree = Tree(Path(folder.path), folder.exclude, own)
        self._bell = bell
        self._paths: SimpleQueue[str] = SimpleQueue()
        self._stopping = threading.Event()
        self._listening_to: object = None

    def listen(self, folder: FolderRecord) -> None:
        """Begin, or begin again if another disk or folder is now at the root."""
        self._tree = Tree(Path(folder.path), folder.exclude, self._tree.own_folders)
        try:
            root = self._tree.root.stat()
        except OSError:
            return
        target = (folder.path, root.st_dev, root.st_ino, folder.offline)
        if target != self._listening_to or self._stopping.is_set():
            self.stop()
            self._listening_to, self._stopping = target, threading.Event()
            ready = threading.Event()
            arguments = (folder.path, self._stopping, ready)
            threading.Thread(target=self._run, args=arguments, daemon=True).start()
            ready.wait(5)

    def take_scope(self) -> str | None:
        """The subfolder that holds all the changes since the last call; None if there were none."""
        paths = {self._paths.get() for _ in range(self._paths.qsize())}
        return self._tree.scope_of(paths) if paths else None

    def stop(self) -> None:
        self._stopping.set()

    def _run(self, root: str, stopping: threading.Event, ready: threading.Event) -> None:
        try:
            for changes in watchfiles.watch(
                root,
                watch_filter=None,
                step=200,
                stop_event=stopping,
                rust_timeout=200,
                yield_on_timeout=True,  # the first tells that the system is listening
                force_polling=False,
                ignore_permission_denied=True,
            ):
                ready.set()
                for _, path in changes:
                    self._paths.put(path)
                if changes:
                    self._bell.set()
        except Exception as error:  # such as the system's limit on watched folders
            log.warning("no events until the next scan", extra={"cause": str(error)})
            self._paths.put(root)
        finally:
            stopping.set()
            ready.set()
