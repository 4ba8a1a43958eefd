"""Uploads, edits, deletes, searches and refits, each noted once the service acknowledges it."""

import itertools
import random
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from lookalike import Client
from lookalike.errors import NoRoom, NotFound, Unavailable
from lookalike.schemas.images import ManifestEntry
from tests.faults.ledger import Ledger, Picture
from tests.faults.shuffling import Shuffler

_USERS = 3
_TAGS = [f"tag {number}" for number in range(30)]
_PATIENCE_SECONDS = 120


class Traffic:
    """Each user changes only their own pictures, so the ledger knows the one right outcome."""

    def __init__(self, stack, name, seed, refit_seconds):
        self.ledger = Ledger()
        self.client = Client(stack.url, stack.key, patience=_PATIENCE_SECONDS)
        self.collection = self.client.create_collection(name)
        self.allowed = 0  # users hurry until this many pictures are in, and dawdle after it
        self.refit_wanted = threading.Event()
        self._seed = seed
        self._refit_seconds = refit_seconds
        self._numbers = itertools.count()
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._watcher = self._thread(self._watch_tasks)
        self._threads = [self._thread(self._use, user) for user in range(_USERS)]
        self._threads.append(self._thread(self._refit))
        self._threads.append(self._thread(self._keep_archive, f"{name}-folder"))

    def finish(self, seconds):
        """Stop asking, and give the open tasks this long to end."""
        self._stopping.set()
        self.refit_wanted.set()
        for thread in self._threads:
            thread.join()
        deadline = time.monotonic() + seconds
        while self.ledger.open_tasks and time.monotonic() < deadline:
            time.sleep(0.1)
        self._stopped.set()
        self._watcher.join()

    def _thread(self, work, *arguments):
        def run():
            try:
                work(*arguments)
            except Exception:
                self.ledger.violations.append(f"error: {traceback.format_exc()}")

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _use(self, user):
        chance, own = random.Random(f"{self._seed} {user}"), []
        while not self._stopping.is_set():
            count = chance.randint(1, 30) if self._hurried() else 1
            new = [Picture(self._seed, next(self._numbers)) for _ in range(count)]
            again = chance.sample(own, min(len(own), chance.randint(0, 1)))  # even deleted ones
            if not self._upload(new + again, chance):
                self._make_room(own, chance)
                continue
            own += new
            # Recent pictures are often still being extracted.
            picture = chance.choice(own[-30:] if chance.random() < 0.5 else own)
            if not picture.deleted:
                chance.choice([self._edit, self._edit, self._delete])(picture, chance)
            self._search(picture)
            until = time.monotonic() + chance.uniform(1, 4)
            while time.monotonic() < until and not (self._hurried() or self._stopping.is_set()):
                time.sleep(0.05)

    def _hurried(self):
        return len(self.ledger.pictures) < self.allowed

    def _upload(self, pictures, chance):
        began, tags = time.monotonic(), [chance.sample(_TAGS, 2) for _ in pictures]
        manifest = [
            ManifestEntry(name=f"{it.number}.jpg", tags=its_tags, attributes={"shelf": it.shelf})
            for it, its_tags in zip(pictures, tags, strict=True)
        ]
        try:
            task = self.collection.upload([picture.content for picture in pictures], manifest)
        except NoRoom:
            self.ledger.count("refusals")
            return False
        self.ledger.open_tasks[task] = began
        for picture, its_tags in zip(pictures, tags, strict=True):
            picture.tags.update(set(its_tags) - picture.rejected)
            picture.deleted, picture.task = False, task
            self.ledger.pictures[picture.id] = picture
        self.ledger.count("uploads")
        return True

    def _make_room(self, own, chance):
        if kept := [picture for picture in own if not picture.deleted]:
            self._delete(picture := chance.choice(kept), chance)
            self._search(picture)
        time.sleep(0.5)

    def _edit(self, picture, chance):
        added, removed, rejected = chance.sample(sorted({*_TAGS[:3], *picture.tags}), 3)
        try:
            self.collection.edit(
                picture.id, add_tags=[added], remove_tags=[removed], reject_tags=[rejected]
            )
        except NoRoom:
            return
        picture.tags = (picture.tags | {added}) - {removed, rejected}
        picture.rejected = (picture.rejected | {rejected}) - {added}
        self.ledger.count("edits")

    def _delete(self, picture, _):
        self.collection.delete(picture.id)
        picture.deleted, picture.tags, picture.rejected = True, set(), set()
        self.ledger.count("deletes")

    def _search(self, picture):
        """A search sees every write that was reported done before it began."""
        began, extracted = time.monotonic(), picture.task not in self.ledger.open_tasks
        answer = self.collection.search(picture.content, tags=sorted(picture.tags), k=5)
        times = [result.id for result in answer.results].count(picture.id)
        if times not in ({0} if picture.deleted else {1} if extracted else {0, 1}):
            state = "deleted" if picture.deleted else "searchable"
            self.ledger.violations.append(f"search: {state} {picture.id} was found {times} times")
        self.ledger.succeeded("search", began)
        self.ledger.count("searches")

    def _refit(self):
        while not self._stopping.is_set():
            self.refit_wanted.wait(self._refit_seconds)
            self.refit_wanted.clear()
            began = time.monotonic()
            with suppress(NoRoom):
                self.ledger.open_tasks[self.collection.recluster()] = began
                self.ledger.count("refits")

    def _keep_archive(self, name):
        """Changes a watched folder. After each scan, the library must equal it."""
        collection = self.client.create_collection(name)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Shuffler(Path(scratch, "photos"), self._seed)
            _insist(collection.watch, folder.root)
            for number in itertools.count():
                self.client.wait(_insist(collection.scan))
                found = folder.differences(_insist(lambda: list(collection.export())))
                self.ledger.violations += [f"folder: {it} after {folder.log[-6:]}" for it in found]
                self.ledger.count("scans")
                if found or self._stopping.wait(1):
                    break
                folder.curate(partial(_insist, collection.edit))
                folder.unmount() if number % 5 == 3 else folder.change(4)
            _insist(collection.stop_watching, collection.folders()[0].id)

    def _watch_tasks(self):
        due = {}
        while not self._stopped.wait(0.3):
            for task_id, began in list(self.ledger.open_tasks.items()):
                if (now := time.monotonic()) < due.get(task_id, 0):
                    continue
                due[task_id] = now + min((now - began) / 2, 3)
                try:
                    task = self.client.task(task_id)
                except NotFound:
                    self.ledger.violations.append(f"lost: the task {task_id}")
                    del self.ledger.open_tasks[task_id]
                    continue
                if task.ended:
                    errors = [task.error, *(item.error for item in task.items)]
                    self.ledger.violations += [f"failed: {it}" for it in errors if it]
                    self.ledger.succeeded(task.kind, began)
                    del self.ledger.open_tasks[task_id]


def _insist(action, *arguments, **options):
    """Also through what the client does not wait out: a full disk, and a download that broke."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action(*arguments, **options)
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.5)
