"""The two Redis servers and MinIO of a local stack: their secrets, ports and commands."""

import json
import os
import random
import secrets
import socket
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike_cli.stack.supervisor import Program

HOST = "127.0.0.1"

_DURABLE = "appendonly yes\nappendfsync always"
_VOLATILE = "appendonly no\nmaxmemory 2gb"
_ADVICE = (
    ". If its files are damaged, move {} away, start again, and restore a backup: "
    "`lookalike backups` lists the daily ones."
)


@dataclass(frozen=True)
class Servers:
    programs: list[Program]
    ports: list[int]
    settings: dict[str, str]  # what the services need to reach them


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.touch(0o600)
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def stored_secrets(data: Path) -> dict[str, str]:
    path = data / "secrets.json"
    if not path.exists():
        names = ("api_key", "redis_password", "s3_access_key", "s3_secret_key")
        write_private(path, json.dumps({name: secrets.token_hex(20) for name in names}, indent=2))
    return dict(json.loads(path.read_bytes()))


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def free_ports(count: int) -> list[int]:
    """Below the ephemeral range, where no outgoing connection takes one during a restart."""
    candidates = filter(is_free, random.sample(range(20_000, 32_000), 2_000))
    return [next(candidates) for _ in range(count)]


def configure(data: Path, programs: Path) -> Servers:
    secret = stored_secrets(data)
    password = secret["redis_password"]
    (data / "objects").mkdir(mode=0o700, exist_ok=True)
    redis, broker, s3 = ports = free_ports(3)
    options = ["--quiet", "--address", f"{HOST}:{s3}", "--certs-dir", str(data / "run" / "certs")]
    minio = Program(
        "minio",
        [str(programs / "minio"), "server", *options, str(data / "objects")],
        {
            "MINIO_ROOT_USER": secret["s3_access_key"],
            "MINIO_ROOT_PASSWORD": secret["s3_secret_key"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_SCANNER_SPEED": "slowest",
            "MINIO_API_DELETE_CLEANUP_INTERVAL": "5s",  # until then, a deleted object takes room
        },
    )
    durable = _redis("redis", programs, data / "redis", redis, password, _DURABLE)
    return Servers(
        [
            replace(durable, advice=_ADVICE.format(durable.folder)),
            _redis("broker", programs, data / "run", broker, password, _VOLATILE),
            minio,
        ],
        ports,
        {
            "redis_url": f"redis://:{password}@{HOST}:{redis}",
            "broker_url": f"redis://:{password}@{HOST}:{broker}",
            "s3_url": f"http://{HOST}:{s3}",
            "s3_access_key": secret["s3_access_key"],
            "s3_secret_key": secret["s3_secret_key"],
        },
    )


def _redis(name: str, programs: Path, folder: Path, port: int, password: str, rest: str) -> Program:
    folder.mkdir(mode=0o700, exist_ok=True)
    # In a file, since anyone on the machine can read a command line.
    write_private(
        folder / "redis.conf",
        f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\nlocale-collate C\n'
        f"maxmemory-policy noeviction\n{rest}\n",
    )
    return Program(name, [str(programs / "redis-server"), "redis.conf"], folder=folder)
