"""The local stack on Redis Cluster: three masters, each with a replica, in the one Redis's place.

Run as a module, this is the `lookalike` command with those servers.
"""

import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import replace

from lookalike.errors import Unavailable
from lookalike.storage.server import Server
from lookalike_cli.main import main
from lookalike_cli.stack import servers
from lookalike_cli.stack.servers import HOST, configure
from lookalike_cli.stack.supervisor import Program
from tests.faults import signals
from tests.support.stack import Stack, eventually

NODES = [f"redis-{number}" for number in range(1, 7)]
_ON_LOOPBACK = dict.fromkeys(NODES, HOST)
_SLOTS = ("0-5460", "5461-10922", "10923-16383")


class ClusterStack(Stack):
    launching = (sys.executable, "-m", __spec__.name)
    hosts = _ON_LOOPBACK

    def node(self, name):
        password = servers.stored_secrets(self.data)["redis_password"]
        return Server(f"redis://:{password}@{self.hosts[name]}:{_ports(self.data)[name][0]}", name)

    def masters(self):
        """Waits until each has a replica that is up to date. Gives that, by the master's name."""
        names = {ports[0]: name for name, ports in _ports(self.data).items()}

        def pairs():
            with suppress(Unavailable):
                roles = {name: self.node(name).call("ROLE") for name in NODES}
                found = {
                    name: names[int(role[2][0][1])]
                    for name, role in roles.items()
                    if role[0] == b"master" and role[2]
                }
                views = [self.node(name).call("CLUSTER", "SLOTS") for name in NODES]
                agreed = all(len(shard) == 4 for view in views for shard in view)
                linked = all(roles[name][3] == b"connected" for name in found.values())
                return found if len(found) == 3 and agreed and linked else None

        return eventually(pairs)

    def master_of(self, collection):
        key = self.store.collections.get(collection).key("state")
        for name in self.masters():
            with suppress(Unavailable):  # the others say that it has moved
                self.node(name).call("EXISTS", key)
                return name
        raise AssertionError(f"no master holds {collection}")

    def fail_over(self, master):
        """Kills it, and keeps it dead until its replica has taken its place."""
        replica = self.node(self.masters()[master])
        with signals.down(self, master):
            eventually(lambda: replica.call("ROLE")[0] == b"master")


def _ports(data):
    """For clients and for the other nodes. They stay the same, as the nodes remember them."""
    return json.loads((data / "ports.json").read_text())


def on_cluster(data, programs, hosts=_ON_LOOPBACK):
    stores, password = configure(data, programs), servers.stored_secrets(data)["redis_password"]
    if not (data / "ports.json").exists():
        free = [port for port in servers.free_ports(20) if port not in stores.ports]
        (data / "ports.json").write_text(json.dumps({it: [free.pop(), free.pop()] for it in NODES}))
    ports, single = _ports(data), (data / "redis/redis.conf").read_text()
    for name, (port, bus) in ports.items():
        if not (data / name).exists():
            (data / name).mkdir()
            (data / name / "nodes.conf").write_text(_nodes_file(name, hosts, ports))
            (data / name / "redis.conf").write_text(
                f"{single}bind {hosts[name]}\nport {port}\ncluster-port {bus}\n"
                "cluster-enabled yes\ncluster-node-timeout 3000\nrepl-diskless-sync-delay 0\n"
                f"masterauth {password}\n"
            )
    command = [str(programs / "redis-server"), "redis.conf"]
    nodes = [Program(name, command, folder=data / name) for name in NODES]
    addresses = ",".join(f"{hosts[name]}:{port}" for name, (port, _) in ports.items())
    return replace(
        stores,
        programs=[*nodes, *(it for it in stores.programs if it.name != "redis")],
        ports=stores.ports[1:],
        settings=stores.settings | {"redis_url": f"redis://:{password}@{addresses}"},
    )


def _nodes_file(own, hosts, ports):
    ids, lines = [hashlib.sha1(name.encode()).hexdigest() for name in NODES], []
    for number, (name, (port, bus)) in enumerate(ports.items()):
        shard = number % 3
        role, slots = ("master -", _SLOTS[shard]) if number < 3 else (f"slave {ids[shard]}", "")
        address = f"{hosts[name]}:{port}@{bus},,shard-id={ids[shard]}"
        flags = "myself," * (name == own) + role
        lines.append(f"{ids[number]} {address} {flags} 0 0 {shard + 1} connected {slots}".strip())
    return "\n".join([*lines, "vars currentEpoch 3 lastVoteEpoch 0\n"])


if __name__ == "__main__":
    servers.configure = on_cluster
    main()
