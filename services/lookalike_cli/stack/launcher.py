"""`lookalike up`."""

import errno
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lookalike.client import Client
from lookalike.errors import Conflict, NoRoom, Unavailable
from lookalike.local_stack import local_backups_folder, lock_file, running_file, running_settings
from lookalike.programs import install
from lookalike.settings import Settings
from lookalike.sign_in_link import sign_in_link
from lookalike.storage.database import Database
from lookalike.storage.room import Room
from lookalike_cli.output import say
from lookalike_cli.stack import ballast, reaper, servers
from lookalike_cli.stack.redis_log import find_damage
from lookalike_cli.stack.servers import HOST
from lookalike_cli.stack.supervisor import Program, Supervisor


def launch(
    settings: Settings, port: int, extractors: int, searchers: int, folders: Sequence[Path]
) -> None:
    data = settings.data = settings.data.absolute()
    with _holding(settings):
        ballast.balance(data)
        _on_stop(signal.default_int_handler)
        supervisor = Supervisor(data)
        try:
            url, api_key = _start(supervisor, settings, port, extractors, searchers)
            with Client(url, api_key) as client:
                for folder in folders:
                    client.collection().watch(folder)
                    say(f"Watching {folder}. Its pictures show as they are read.")
            say(f"Lookalike is running at {url}, with its data in {data}")
            say(f"Open {sign_in_link(url, api_key)}")
            say("`lookalike link --key` prints the API key. Ctrl-C stops everything.")
            while True:
                ballast.balance(data)
                supervisor.revive()
                time.sleep(0.1)
        except KeyboardInterrupt:
            pass
        finally:
            _on_stop(signal.SIG_IGN)  # `make` passes a Ctrl-C on a second time
            supervisor.stop()


def cut_log(settings: Settings) -> None:
    with _holding(settings):
        reaper.reap(settings.data)
        damage = find_damage(settings.data / "redis", install(settings.cache.absolute()))
        if damage:
            say(f"Moved {damage.size:,} bytes to {damage.set_aside()}.")
            say("Start the stack, then run `lookalike check --repair`.")
        else:
            say("Redis's log has no damage to cut off.")


@contextmanager
def _holding(settings: Settings) -> Iterator[None]:
    """The data folder, for this process alone."""
    data, lock = settings.data, FileLock(lock_file(settings.data))
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / "run").mkdir(mode=0o700, exist_ok=True)
        with lock.acquire(timeout=0.5):  # a client takes it for a moment, to see if it is held
            running_file(data).unlink(missing_ok=True)
            yield
    except Timeout:
        other = running_settings(settings)
        where = f" at {other.url}" if other else ""
        raise Conflict(
            f"The data folder {data} is in use by another stack{where}. "
            "Stop that one, or set LOOKALIKE_DATA to another folder."
        ) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise NoRoom(
            f"The disk that holds {data} is full. Free a few megabytes there, and start again: "
            "that is enough to search and to delete."
        ) from error


def _mend_log(data: Path, programs: Path) -> None:
    if not (damage := find_damage(data / "redis", programs)):
        return
    if damage.holds_writes:
        command = shlex.join([sys.executable, "-m", "lookalike_cli", "cut-log"])
        raise Conflict(
            f"{damage.file} is damaged at byte {damage.start:,}, and the {damage.size:,} bytes "
            "after it hold changes that were acknowledged. Nothing was changed. Restore a backup "
            "into a new data folder, or set those changes aside and start without them, with: "
            f"LOOKALIKE_DATA={shlex.quote(str(data))} {command}"
        )
    say(
        f"Redis's log ended in {damage.size:,} bytes of an unfinished write, as after a power "
        f"cut. They are now in {damage.set_aside()}.",
        err=True,
    )


def _on_stop(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, handler)


def _start(
    supervisor: Supervisor, settings: Settings, port: int, extractors: int, searchers: int
) -> tuple[str, str]:
    """Returns the gateway's address and the owner's key, once every worker is up."""
    if not servers.is_free(port):
        raise Conflict(f"Port {port} is taken or not allowed. Choose another with --port.")
    programs = install(settings.cache.absolute())
    _mend_log(settings.data, programs)
    with socket.create_server((HOST, port)):  # so that no store is given this port
        stores = servers.configure(settings.data, programs)
    supervisor.start(stores.programs)
    # In a process of its own, which gives back the memory that building the model takes.
    if subprocess.run([sys.executable, "-P", "-m", "lookalike_cli", "prepare"]).returncode:
        raise SystemExit(1)

    url = f"http://{HOST}:{port}"
    stored_key = servers.stored_secrets(settings.data)["api_key"]
    api_key = settings.api_key.get_secret_value() if settings.api_key else stored_key
    shared = stores.settings | {
        "data": str(settings.data),
        "url": url,
        "api_key": api_key,
        "descriptors": ",".join(settings.descriptors),
    }
    servers.write_private(running_file(settings.data), json.dumps(shared, indent=2))
    _wait_until(supervisor, lambda: all(map(servers.listens, stores.ports)))
    _part_from_original(supervisor, settings, shared["redis_url"])
    supervisor.start(_services(shared, settings, port, extractors, searchers))

    with Client(url, api_key, patience=0) as client:
        _wait_until(supervisor, _Readiness(client, workers=extractors + searchers + 1))
    return url, api_key


def _part_from_original(supervisor: Supervisor, settings: Settings, redis_url: str) -> None:
    """A copy of a data folder must not add to the original's backups. A moved one goes on."""
    data, home = settings.data, settings.data / "run" / "home"
    earlier = Path(os.fsdecode(home.read_bytes())) if home.exists() else None
    if earlier == data.resolve():
        return
    if earlier and (earlier / "secrets.json").exists() and not earlier.samefile(data):
        database = Database(redis_url, Room(None))

        def has_loaded() -> bool:
            with suppress(Unavailable):
                return bool(database.origin())
            return False

        _wait_until(supervisor, has_loaded)
        shutil.rmtree(data / "backups", ignore_errors=True)
        database.forget_origin()
        say(f"This is a copy of {earlier}, and from now on a stack of its own.", err=True)
    with suppress(OSError):
        home.write_bytes(bytes(data.resolve()))


def _services(
    shared: dict[str, str], settings: Settings, port: int, extractors: int, searchers: int
) -> list[Program]:
    environment = {f"LOOKALIKE_{name.upper()}": value for name, value in shared.items()}
    environment["LOOKALIKE_STORES_FOLDER"] = str(settings.data)
    environment["LOOKALIKE_BACKUPS_FOLDER"] = str(local_backups_folder(settings))

    def service(name: str, *arguments: str, **more: str) -> Program:
        # -P: a folder named like one of our modules in the current directory must not be imported.
        command = [sys.executable, "-P", "-m", f"lookalike_{name.partition('-')[0]}", *arguments]
        return Program(name, command, environment | more)

    share = {}
    if extractors > 1 and not settings.threads:
        share["LOOKALIKE_THREADS"] = str(max((os.cpu_count() or 1) // extractors, 1))
    return [
        *(service(f"searcher-{number + 1}") for number in range(searchers)),
        *(service(f"extractor-{number + 1}", **share) for number in range(extractors)),
        service("gateway", f"{HOST}:{port}"),
        service("clusterer"),
    ]


def _wait_until(supervisor: Supervisor, condition: Callable[[], bool]) -> None:
    while not condition():
        supervisor.require_running()
        time.sleep(0.1)


class _Readiness:
    """Whether all workers are up. Meanwhile, it tells how an upgrade of the data is going."""

    def __init__(self, client: Client, workers: int) -> None:
        self._client = client
        self._workers = workers
        self._told = ""

    def __call__(self) -> bool:
        with suppress(Unavailable):
            status = self._client.status()
            for news in status.problems:
                if "being upgraded" in news and news != self._told:
                    say(news, err=True)
                    self._told = news
            return len(status.workers) == self._workers
        return False
