"""A real local stack, started as a user starts it."""

import json
import os
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

import httpx2

from lookalike import Client
from lookalike.local_stack import running_settings
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike_cli.stack.reaper import processes_file
from lookalike_cli.stack.servers import free_ports

COMMAND = [sys.executable, "-m", "lookalike_cli"]
WITHOUT_MODEL = "classic,haar,haar-color"


def eventually(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return value


def environment_for(data, **settings):
    """This process's environment, free of any LOOKALIKE_ setting that points at another stack."""
    kept = ("LOOKALIKE_CACHE", "LOOKALIKE_WEIGHTS")
    inherited = {k: v for k, v in os.environ.items() if k in kept or not k.startswith("LOOKALIKE_")}
    own = {f"LOOKALIKE_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | own | {"LOOKALIKE_DATA": str(data)}


class Stack:
    """`settings` are LOOKALIKE_ variables in lower case; `arguments` go to `lookalike up`."""

    launching = COMMAND

    def __init__(self, data, *arguments, environment=(), **settings):
        self.data = Path(data)
        self.arguments = arguments
        settings.setdefault("suggest_seconds", 0)  # or records would change under a test's hands
        self.environment = environment_for(data, **settings) | dict(environment)
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.data.mkdir(parents=True, exist_ok=True)
        self.output = self.data / "launcher.log"
        with self.output.open("w") as output:
            self.launcher = subprocess.Popen(
                [*self.launching, "up", "--port", str(self.port), *self.arguments],
                env=self.environment,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

        def ready():
            assert self.launcher.poll() is None, self.output.read_text()
            return "Ctrl-C" in self.output.read_text()

        try:
            eventually(ready, 1_200)  # the first start downloads the model
        except BaseException:
            self.stop()
            raise
        vars(self).pop("store", None)
        self.settings = running_settings(Settings(data=self.data))
        self.key = self.settings.required("api_key")
        self.link = next(it for it in self.output.read_text().split() if "/sign-in" in it)
        self.client = Client(self.url, self.key)
        self.http = self.http_with(self.key)
        return self

    def stop(self):
        self.launcher.terminate()
        self.launcher.wait(60)

    def http_with(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)

    @cached_property
    def store(self):
        return Store.connect(self.settings)

    def pids(self):
        """By name: redis, broker, minio, gateway, extractor-1, searcher-1, clusterer."""
        recorded = json.loads(processes_file(self.data).read_text())["processes"]
        return {name: entry["pid"] for name, entry in recorded.items()}

    def shares(self):
        """The collections that each live searcher holds, by the searcher's name."""
        names = {pid: name for name, pid in self.pids().items()}
        searchers = [it for it in self.client.status().workers if it.role == "searcher"]
        return {names.get(it.pid): it.collections for it in searchers}

    def cli(self, *arguments, check=True):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def upload(self, collection, files, manifest=()):
        """Upload bytes or paths, wait, and return the task's items."""
        return self.client.wait(collection.upload(files, manifest)).items
