"""The stack on Redis Cluster, with each node and each worker in a network namespace of its own.

They are wired to a bridge in one more namespace, the hub, which has the users, the gateway, the
broker and MinIO. The machine's own network is neither changed nor reachable.

Run as a module, this is the `lookalike` command with its processes so placed.
"""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from lookalike.programs import install
from lookalike.settings import Settings
from lookalike_cli.main import main
from lookalike_cli.stack import servers
from lookalike_cli.stack.servers import HOST
from lookalike_cli.stack.supervisor import Supervisor
from tests.faults import cluster
from tests.faults.cluster import NODES, ClusterStack
from tests.support.stack import eventually

WORKERS = ["clusterer", "extractor-1", "extractor-2", "searcher-1", "searcher-2", "searcher-3"]
ADDRESSES = {name: f"10.0.0.{at}" for at, name in enumerate(["hub", *NODES, *WORKERS], 1)}
_PREFIX = "FAULTS_NAMESPACES"  # the variable that tells the launcher how they are named


class NamespaceStack(ClusterStack):
    """The thread that enters it is in the hub until it leaves, as is each that it starts."""

    launching = (sys.executable, "-m", __spec__.name)
    hosts = ADDRESSES

    def __enter__(self):
        install(Settings().cache)  # while there is a way out
        self.cli("prepare")
        self._prefix = self.environment[_PREFIX] = f"lookalike-{secrets.token_hex(4)}"
        with ExitStack() as held:
            held.enter_context(_network(self._prefix))
            held.enter_context(_inside(f"{self._prefix}-hub"))
            self.start()
            held.callback(self.stop)
            self._held = held.pop_all()
        return self

    def __exit__(self, *_):
        self._held.close()

    def cut_off(self, master):
        """From the other nodes, until its replica has taken its place. Clients still reach it."""
        replica = self.node(self.masters()[master])
        with ExitStack() as cut:
            for other in set(NODES) - {master}:
                way = f"blackhole {ADDRESSES[other]}"
                _ip(f"-n {self._prefix}-{master} route add {way}")
                cut.callback(_ip, f"-n {self._prefix}-{master} route delete {way}")
            eventually(lambda: replica.call("ROLE")[0] == b"master")


def is_possible():
    return sys.platform == "linux" and not os.geteuid() and bool(shutil.which("ip"))


def _ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)


@contextmanager
def _network(prefix):
    hub = f"{prefix}-hub"
    with ExitStack() as made:
        for name, address in ADDRESSES.items():
            own = f"{prefix}-{name}"
            _ip(f"netns add {own}")
            made.callback(_ip, f"netns delete {own}")
            if own == hub:
                _ip(f"-n {hub} link add wire type bridge")
            else:
                _ip(f"-n {hub} link add {name} type veth peer name wire netns {own}")
                _ip(f"-n {hub} link set {name} master wire up")
            _ip(f"-n {own} address add {address}/24 dev wire")
            _ip(f"-n {own} link set wire up")
            _ip(f"-n {own} link set lo up")
        yield


@contextmanager
def _inside(namespace):
    own, wanted = Path("/proc/thread-self/ns/net"), Path("/run/netns", namespace)
    with own.open() as before, wanted.open() as inside:
        os.setns(inside, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(before, os.CLONE_NEWNET)


def _configure(data, programs):
    """The broker and MinIO listen on the bridge too."""
    stores, hub = cluster.on_cluster(data, programs, ADDRESSES), ADDRESSES["hub"]
    with (data / "run/redis.conf").open("a") as broker:
        broker.write(f"bind {HOST} {hub}\n")
    [minio] = (it for it in stores.programs if it.name == "minio")
    minio.command[:] = [it.replace(f"{HOST}:", ":") for it in minio.command]
    moved = {name: stores.settings[name].replace(HOST, hub) for name in ("broker_url", "s3_url")}
    return replace(stores, settings=stores.settings | moved)


def _placed(program):
    if program.name not in ADDRESSES:
        return program
    entering = ["ip", "netns", "exec", f"{os.environ[_PREFIX]}-{program.name}"]
    return replace(program, command=[*entering, *program.command])


if __name__ == "__main__":
    start = Supervisor.start
    Supervisor.start = lambda self, programs: start(self, list(map(_placed, programs)))
    servers.configure = _configure
    main()
