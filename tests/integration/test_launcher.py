import json
import os
import signal
import socket
import stat
import subprocess

import psutil
import pytest
import redis

from lookalike.errors import Conflict
from lookalike.maintenance.backup import backup
from lookalike.storage.migration import FORMAT
from lookalike_cli.stack.servers import free_ports
from tests.faults import signals
from tests.support.stack import COMMAND, Stack, environment_for, eventually


def small_stack(data):
    return Stack(data, "--extractors", "0", "--searchers", "0", descriptors="haar")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    data = tmp_path_factory.mktemp("launcher")
    data.chmod(0o755)  # as a folder that the owner made would be
    with small_stack(data) as running:
        yield running


def descendants(stack):
    return psutil.Process(stack.launcher.pid).children(recursive=True)


def refusal(data, port):
    done = subprocess.run(
        [*COMMAND, "up", "--port", str(port)],
        env=environment_for(data, descriptors="haar"),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    return done.stderr


def test_everything_listens_on_loopback_only(stack):
    sockets = [it for process in descendants(stack) for it in process.net_connections()]
    listening = {it.laddr for it in sockets if it.status == psutil.CONN_LISTEN}
    assert len({address.port for address in listening}) == 4
    peers = {it.raddr for it in sockets if it.raddr}
    assert {address.ip for address in listening | peers} <= {"127.0.0.1", "::1"}


def test_secrets_and_data_are_for_the_owner_alone(stack):
    secrets = json.loads((stack.data / "secrets.json").read_text()).values()
    for path in set(stack.data.iterdir()) - {stack.output}:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    public = [" ".join(process.cmdline()) for process in descendants(stack)]
    public += [log.read_text() for log in (stack.output, *stack.data.glob("logs/*"))]
    assert not any(secret in text for secret in secrets for text in public)
    for name in ("redis_url", "broker_url"):
        port = int(stack.settings.required(name).rpartition(":")[2])
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", port, retry=None).ping()


def test_a_killed_redis_is_restarted_with_every_write(stack):
    wanted = {"appendonly": b"yes", "appendfsync": b"always", "maxmemory-policy": b"noeviction"}
    for name, value in wanted.items():
        assert stack.store.database.call("CONFIG", "GET", name)[1] == value
    stack.client.create_collection("durable")
    before = stack.pids()

    signals.kill(stack, "redis")

    eventually(lambda: stack.http.get("/api/v1/collections/durable").is_success)
    assert {name for name, pid in stack.pids().items() if pid != before[name]} == {"redis"}


def test_a_taken_port_and_a_folder_in_use_are_explained(stack, tmp_path):
    [port] = free_ports(1)
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port} is taken" in refusal(tmp_path, port)
    assert f"in use by another stack at {stack.url}" in refusal(stack.data, port)
    assert stack.cli("collections").returncode == 0


def test_a_suspended_launcher_blocks_no_log_and_rotates_them_when_it_wakes(stack):
    gateway, log = signals.process_of(stack, "gateway"), stack.data / "logs/gateway.log"
    stranger, before = stack.http_with(None), log.stat().st_size
    stack.launcher.send_signal(signal.SIGSTOP)  # as Ctrl-Z does
    try:
        while log.stat().st_size < before + 80_000:  # more than a pipe holds
            assert stranger.get("/api/v1/status", timeout=30).status_code == 401
        os.truncate(log, 6_000_000)
    finally:
        stack.launcher.send_signal(signal.SIGCONT)
    eventually(lambda: log.stat().st_size < 1_000)
    stranger.get("/api/v1/status")
    assert json.loads(log.read_text())["status"] == 401
    assert log.with_suffix(".log.1").stat().st_size == 6_000_000
    assert signals.process_of(stack, "gateway") == gateway


def test_a_copy_of_a_running_folder_is_a_stack_of_its_own_and_ctrl_c_stops_all_of_it(
    stack, tmp_path, tmp_path_factory
):
    stack.client.create_collection("copied")
    backup(stack.store, kept := tmp_path_factory.mktemp("backup"), lambda *_: None)
    first = stack.pids()
    subprocess.run(["cp", "-a", f"{stack.data}/.", tmp_path])  # files come and go meanwhile
    second = small_stack(tmp_path)
    for command in (["collections"], ["backup", kept]):
        assert "No stack is running" in second.cli(*command, check=False).stderr

    with second:
        second.client.collection("copied").drop()
        assert "copied" in [it.name for it in stack.client.collections()]
        assert stack.pids() == first
        with pytest.raises(Conflict, match="another stack"):
            backup(second.store, kept, lambda *_: None)
        processes = descendants(second)
        second.launcher.send_signal(signal.SIGINT)
        assert second.launcher.wait(60) == 0
    assert all(map(signals.has_ended, processes))
    assert "No stack is running" in second.cli("check", check=False).stderr


def test_a_killed_launcher_leaves_nothing_running_and_the_next_finds_the_data(stack, tmp_path):
    with small_stack(tmp_path) as first:
        first.client.create_collection("kept")
        assert first.http_with(stack.key).get("/api/v1/collections").status_code == 401
        processes = descendants(first)
        [reaper] = [it for it in processes if "lookalike_cli.stack.reaper" in it.cmdline()]
        reaper.kill()  # so that it falls to the next start
        first.launcher.kill()

    with small_stack(tmp_path) as second:
        assert all(map(signals.has_ended, processes))
        assert "kept" in [it.name for it in second.client.collections()]
        processes = descendants(second)
        second.launcher.kill()
    eventually(lambda: all(map(signals.has_ended, processes)), 20)
    assert not (tmp_path / "running.json").exists()


def test_sigterm_stops_everything_and_a_newer_format_is_then_refused_untouched(stack):
    """The last test of this module, as it spoils the stack."""

    def stored():
        files = (stack.data / "redis").rglob("appendonly*.*")
        return {path: path.read_bytes() for path in files}

    stack.store.database.call("SET", "format", FORMAT + 1)
    processes = descendants(stack)
    stack.launcher.terminate()
    assert stack.launcher.wait(60) == 0
    assert all(map(signals.has_ended, processes))

    before = stored()
    assert f"has format {FORMAT + 1}" in refusal(stack.data, stack.port)
    assert stored() == before != {}
