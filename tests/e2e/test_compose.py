"""No container engine is needed: the file is resolved by Compose, and its commands run locally."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from lookalike import Client
from lookalike.errors import Unavailable
from lookalike.programs import install
from lookalike.settings import Settings
from lookalike_cli.stack.servers import free_ports
from tests.faults import mishaps
from tests.support.pictures import jpeg
from tests.support.stack import WITHOUT_MODEL, environment_for, eventually

ROOT = Path(__file__).parents[2]
WORKERS = ("extractor", "clusterer", "searcher")
OURS = ("gateway", *WORKERS)


@pytest.fixture(scope="module")
def secrets_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    shutil.copy(ROOT / "Makefile", folder)
    subprocess.run(["make", "--silent", ".env"], cwd=folder, check=True)
    return folder / ".env"


def resolve(secrets_file, *files, **variables):
    compose = install(Settings().cache, ("docker-compose",)) / "docker-compose"
    options = [f"--file={ROOT / file}" for file in ("docker-compose.yml", *files)]
    printed = subprocess.check_output(
        [compose, *options, f"--env-file={secrets_file}", "config", "--format=json"],
        env={"PATH": os.environ["PATH"], "LOOKALIKE_DESCRIPTORS": WITHOUT_MODEL} | variables,
    )
    return json.loads(printed)["services"]


@pytest.fixture(scope="module")
def services(secrets_file):
    return resolve(secrets_file)


def test_the_secrets_are_random_and_private(secrets_file):
    values = [line.partition("=")[2] for line in secrets_file.read_text().splitlines()]
    assert len(set(values)) == 4
    assert all(len(value) == 40 for value in values)
    assert secrets_file.stat().st_mode & 0o077 == 0


def test_only_the_gateway_is_published_and_only_on_loopback(services):
    published = {name: it["ports"] for name, it in services.items() if "ports" in it}
    assert {name: [port["host_ip"] for port in ports] for name, ports in published.items()} == {
        "gateway": ["127.0.0.1"]
    }


def test_what_compose_itself_lets_pass_is_in_order(services):
    for name, service in services.items():
        assert "container_name" not in service, "it could not be scaled"
        assert "healthcheck" in service or name == "model"
        assert "start_interval" not in service.get("healthcheck", {}), "it needs Engine 25"
        if "build" in service:
            assert (Path(service["build"]["context"]) / service["build"]["dockerfile"]).is_file()
        else:
            assert any(character.isdigit() for character in service["image"].partition(":")[2])
    dockerfile = (ROOT / "infra/Dockerfile").read_text().splitlines()
    assert [line for line in dockerfile if line.startswith("USER")][-1] == "USER 10001"


def test_on_a_gpu_the_model_is_prepared_as_it_will_run(secrets_file):
    services = resolve(secrets_file, "infra/compose.gpu.yml")
    model = services["model"]
    assert f"AS {model['build']['target']}\n" in (ROOT / "infra/Dockerfile").read_text()
    for name in WORKERS:
        assert (services[name]["build"], services[name]["deploy"]) == (
            model["build"],
            model["deploy"],
        )


def test_every_setting_and_folder_reaches_the_services(secrets_file, tmp_path):
    own = {"data", "cache", "url", "api_key", "behind_proxy", "stores_folder", "weights"}
    own |= {"backups_folder", "daily_backups"}
    names = [it for it in Settings.model_fields if it not in own and "_url" not in it]
    passed = {f"LOOKALIKE_{name.upper()}": "7" for name in names if not name.startswith("s3_")}
    (photos := tmp_path / """Ann's: "$2" photos""").mkdir()
    shutil.copy(secrets_file, tmp_path)
    for typed in (tmp_path, f"~/{photos.name}"):
        home = os.environ | {"HOME": str(tmp_path)}
        subprocess.run([ROOT / "infra/mount-photos", typed], cwd=tmp_path, env=home, check=True)
    services = resolve(tmp_path / ".env", **passed, LOOKALIKE_WEIGHTS=str(tmp_path))
    photos = str(photos).replace("$", "$$")  # as Compose prints it

    def read_only(name):
        return {it["target"]: it["source"] for it in services[name]["volumes"] if "read_only" in it}

    for name in OURS:
        assert passed.items() <= services[name]["environment"].items()
        assert read_only(name)[photos] == photos
    for name in ("model", *WORKERS):
        assert read_only(name)[services[name]["environment"]["LOOKALIKE_WEIGHTS"]] == str(tmp_path)


def test_its_commands_and_settings_make_a_working_service(services, tmp_path):
    redis, broker, minio, gateway = free_ports(4)
    addresses = {"redis:6379": redis, "broker:6379": broker, "minio:9000": minio}
    addresses |= {"0.0.0.0:8420": gateway, "127.0.0.1:8420": gateway}
    folders = (Path(sys.executable).parent, install(Settings().cache), os.defpath)
    path = os.pathsep.join(map(str, folders))

    def local(text):
        for address, port in addresses.items():
            text = text.replace(address, f"127.0.0.1:{port}")
        return text.replace("/stores", str(tmp_path))

    def run(name, command):
        settings = {key: local(value) for key, value in services[name]["environment"].items()}
        (tmp_path / name).mkdir(exist_ok=True)
        environment = environment_for(tmp_path) | settings | {"PATH": path}
        return subprocess.Popen(list(map(local, command)), env=environment, cwd=tmp_path / name)

    log = tmp_path / "redis/appendonlydir/appendonly.aof.1.incr.aof"
    for folder in (log.parent, tmp_path / "objects"):
        folder.mkdir(parents=True)
    log.with_name("appendonly.aof.manifest").write_text(f"file {log.name} seq 1 type i\n")
    log.write_bytes(b"*3\r\n$3\r\nSET\r\n$6\r\norigin\r\n$4\r\nkept\r\n")
    mishaps.tear_log(tmp_path, zeros=100_000)
    mended = ["sh", str(ROOT / "infra/mend-log"), *services["redis"]["command"]]
    commands = {
        "redis": [*mended, "--bind", "127.0.0.1", "--port", str(redis)],
        "broker": [*services["broker"]["command"], "--bind", "127.0.0.1", "--port", str(broker)],
        "minio": ["minio", services["minio"]["command"][0], "data", "--address", "minio:9000"],
        **{name: services[name]["command"] for name in OURS},
    }
    assert run("model", services["model"]["command"]).wait() == 0
    with ExitStack() as running:
        for name, command in commands.items():
            process = run(name, command)
            running.callback(process.wait)
            running.callback(process.terminate)
        key = services["gateway"]["environment"]["LOOKALIKE_API_KEY"]
        client = Client(f"http://127.0.0.1:{gateway}", key, patience=0)

        def healthy():
            with suppress(Unavailable):
                return not client.status().problems

        eventually(healthy, 120)
        assert b"kept" in log.read_bytes()
        probes = [run(name, services[name]["healthcheck"]["test"][1:]) for name in OURS]
        assert [probe.wait() for probe in probes] == [0] * len(OURS)
        assert run("searcher", ["python", "-m", "lookalike_cli.probe", "nobody"]).wait() == 1

        images = client.collection()
        [item, _] = client.wait(images.upload([jpeg(1), jpeg(2, "blue")])).items
        client.wait(images.recluster())
        assert images.search(jpeg(1)).results[0].id == item.id
