"""Real stores with no services, for tests that play each worker's part in a chosen order.

With TEST_S3=seaweedfs, SeaweedFS takes MinIO's place.
"""

import hashlib
import io
import itertools
import json
import os
import secrets
from contextlib import contextmanager, nullcontext, suppress
from types import SimpleNamespace

import pytest

from lookalike.errors import Unavailable
from lookalike.library import collections, erasing, trash, uploads
from lookalike.library.tasks import progress
from lookalike.programs import install
from lookalike.schemas.images import ManifestEntry
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.workers.descriptors import Descriptors
from lookalike_cli.stack import servers
from lookalike_cli.stack.supervisor import Program, Supervisor
from lookalike_clusterer.runner import JobRunner
from lookalike_extractor.extraction import Extractor
from lookalike_extractor.guard import DecoderGuard
from tests.support.stack import WITHOUT_MODEL, eventually


class Bench:
    """An empty stack's stores."""

    def __init__(self, settings):
        self.settings = settings
        self.offered = settings.descriptors
        self.store = Store.connect(settings)
        self.store.database.call("FLUSHDB")
        self.store.open(self.offered)
        self.collection = self.store.collections.get("default")
        self.descriptors = Descriptors(settings, threads=1)
        no_watchdog = SimpleNamespace(watching=nullcontext)  # a real one could end the test run
        guard = DecoderGuard(self.store.extraction, no_watchdog, lanes=1)
        self.extractor = Extractor(self.store, self.descriptors, guard)

    def accept(self, contents, tags=(), collection=None, **entry):
        files = []
        for content in contents:
            sha256 = hashlib.sha256(content).hexdigest()
            files.append(
                uploads.Sent(f"{sha256[:6]}.jpg", sha256, len(content), io.BytesIO(content))
            )
        manifest = [ManifestEntry(tags=list(tags), **entry)] * len(files)
        return uploads.accept(collection or self.collection, files, manifest)

    def erase(self, rows):
        """Delete for good."""
        trash.delete_rows(self.collection, rows)
        erasing.empty_trash(self.collection)

    def drop(self, collection):
        """Delete a collection for good."""
        collections.delete(self.store, collection, self.offered)
        erasing.erase_collections(self.store, [collection.uid])

    def add(self, contents, tags=(), collection=None, **entry):
        """Accept and extract. Returns the records."""
        task = self.accept(contents, tags, collection, **entry)
        self.work()
        return (collection or self.collection).require([item.id for item in task.items])

    def outcomes(self, task):
        return [item.outcome for item in progress(task, self.collection).items]

    def work(self):
        """Do all that the workers would."""
        while members := self.store.jobs.claim(1):
            JobRunner(self.store, self.descriptors).run(members)
        while members := self.store.extraction.claim(8):
            self.extractor.extract(members)
        self.store.collect_garbage()

    def redis_keys(self):
        return {key.decode() for key in self.store.database.call("KEYS", "*")}

    def objects(self):
        return set(self.store.objects.names())

    def contents(self):
        return {
            key: self.store.database.call("DUMP", key) for key in self.redis_keys()
        }, self.objects()


@contextmanager
def running_stores(data):
    """Gives a function that makes a Bench, each in a Redis database and a bucket of its own."""
    cache = Settings().cache
    (data / "run").mkdir()
    stores, supervisor = servers.configure(data, install(cache)), Supervisor(data)
    programs, databases = stores.programs, itertools.cycle(range(16))
    if os.environ.get("TEST_S3") == "seaweedfs":
        programs = [it for it in programs if it.name != "minio"]
        programs.append(_seaweedfs(data, install(cache, ("seaweedfs",)), stores))

    def new_bench(**settings):
        own = {
            "redis_url": f"{stores.settings['redis_url']}/{next(databases)}",
            "s3_bucket": f"test-{secrets.token_hex(4)}",
            "descriptors": WITHOUT_MODEL,
        }
        return Bench(Settings(**stores.settings | own | settings))

    def is_up():
        supervisor.require_running()
        with suppress(Unavailable):
            new_bench().store.objects.check_writable()
            return True
        return False

    try:
        supervisor.start(programs)
        eventually(is_up)
        yield new_bench
    finally:
        supervisor.stop()


def _seaweedfs(data, programs, stores):
    secret = {"accessKey": "s3_access_key", "secretKey": "s3_secret_key"}
    credentials = {field: stores.settings[name] for field, name in secret.items()}
    identity = {"name": "test", "credentials": [credentials], "actions": ["Admin"]}
    servers.write_private(data / "s3.json", json.dumps({"identities": [identity]}))
    parts = [f"{part}.port{it}" for part in ("master", "volume", "filer") for it in ("", ".grpc")]
    ports = [port for port in servers.free_ports(10) if port not in stores.ports]
    options = dict(zip([*parts, "s3.port.grpc"], ports, strict=False)) | {
        "s3.port": stores.ports[-1],
        "s3.port.iceberg": 0,
        "s3.config": "s3.json",
        "dir": ".",
        "ip": servers.HOST,
        "ip.bind": servers.HOST,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 1_000,
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    return Program("seaweedfs", [str(programs / "weed"), "server", "-s3", *flags], folder=data)


@contextmanager
def once_before(owner, name, action):
    """Run an action just before the next call of `owner.name`, to force one order on a race."""
    original, done = getattr(owner, name), []

    def call(*arguments, **options):
        if not done:
            done.append(True)
            action()
        return original(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, call)
        yield
    assert done, f"{name} was never called"


class Killed(BaseException):
    """Stands for the death of a process: no `except Exception` catches it."""


def die():
    raise Killed
