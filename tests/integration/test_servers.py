"""Stores that others have set up: their certificates, versions and settings."""

import json
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import kombu.pools
import pytest
import urllib3

from lookalike.errors import Conflict, Unavailable
from lookalike.programs import install
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.storage.broker import Broker
from lookalike.storage.objects import Objects
from lookalike.storage.requirements import check_durable, check_servers
from lookalike_cli.stack.servers import free_ports, listens
from tests.support.stack import environment_for, eventually


@contextmanager
def redis_server(folder, *options, port_option="--port"):
    [port] = free_ports(1)
    command = [install(Settings().cache) / "redis-server", "--bind", "127.0.0.1", "--port", "0"]
    command += [port_option, str(port), "--save", "", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: listens(port))
            yield port
        finally:
            server.kill()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """Self-signed, for the name localhost alone. Its key is in the same file."""
    path = tmp_path_factory.mktemp("tls") / "localhost.pem"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout /dev/stdout -addext"
    openssl = install(Settings().cache) / "openssl"
    command = [openssl, "req", *options.split(), "subjectAltName=DNS:localhost"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


def test_celery_talks_only_to_a_broker_whose_certificate_it_can_verify(
    tmp_path, certificate, monkeypatch
):
    def sends(url):
        kombu.pools.reset()  # it keeps a connection for each address, whatever its TLS settings
        with suppress(Unavailable):
            Broker(url)._send("extractor")
            return True
        return False

    tls = f"--tls-cert-file {certificate} --tls-key-file {certificate} --tls-auth-clients no"
    with redis_server(tmp_path, *tls.split(), port_option="--tls-port") as port:
        assert not sends(f"rediss://localhost:{port}")
        assert sends(f"rediss://localhost:{port}?ssl_ca_certs={certificate}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert not sends(f"rediss://127.0.0.1:{port}")
        assert sends(f"rediss://localhost:{port}")
        assert Broker(f"rediss://localhost:{port}").waiting("extractor") == 2


def test_another_programs_celery_setting_gets_no_message(bench, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", bench.settings.required("redis_url"))
    broker = Store.connect(bench.settings).broker
    before = broker.waiting("clusterer")
    broker._send("clusterer")
    assert broker.waiting("clusterer") == before + 1
    assert "cluster" not in bench.redis_keys()


@pytest.mark.parametrize(
    ("setting", "options", "cause"),
    [
        ("broker_url", ["--rename-command", "HEXPIRE", ""], "The broker has version .* 7.4"),
        ("redis_url", ["--rename-command", "HEXPIRE", ""], "Redis has version .* 7.4"),
        ("redis_url", ["--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru"], "noeviction"),
    ],
)
def test_a_redis_that_is_too_old_or_evicts_is_refused(bench, tmp_path, setting, options, cause):
    check_servers(bench.settings, bench.store)
    with redis_server(tmp_path, *options) as port:
        settings = Settings(**bench.settings.model_dump() | {setting: f"redis://127.0.0.1:{port}"})
        with pytest.raises(Conflict, match=cause):
            check_servers(settings, Store.connect(settings))


def test_a_redis_that_keeps_nothing_is_a_problem(bench):
    check_durable(bench.store.database)
    with pytest.raises(Unavailable, match="no append-only file"):
        check_durable(bench.store.broker._redis)


@pytest.mark.parametrize("service", ["gateway", "searcher"])
def test_no_service_starts_without_a_broker_of_its_own(stack, tmp_path, service):
    settings = json.loads((stack.data / "running.json").read_text())
    wanted = {name: it for name, it in settings.items() if name not in ("broker_url", "data")}
    done = subprocess.run(
        [sys.executable, "-m", f"lookalike_{service}", f"127.0.0.1:{free_ports(1)[0]}"],
        env=environment_for(tmp_path, **wanted),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr[:31]) == (1, "LOOKALIKE_BROKER_URL is not set")


def objects_at(url, **settings):
    return Objects(Settings(s3_url=url, s3_access_key="a", s3_secret_key="b", **settings))


@pytest.mark.parametrize(
    ("host", "settings", "region"),
    [
        ("s3.eu-central-1.amazonaws.com", {}, "eu-central-1"),
        ("s3.amazonaws.com", {"s3_region": "eu-west-3"}, "eu-west-3"),
        ("store.example", {}, "us-east-1"),
    ],
)
def test_pictures_go_to_the_region_that_was_named(monkeypatch, host, settings, region):
    sent = []

    def answer_without_connecting(pool, method, url, headers, **options):
        sent.append((urlsplit(url).hostname, headers["Authorization"].split("/")[2]))
        return urllib3.HTTPResponse(b"", status=200)

    monkeypatch.setattr(urllib3.PoolManager, "urlopen", answer_without_connecting)
    objects_at(f"https://{host}", **settings).put_bytes("a", b"a")
    wanted = f"lookalike.s3.{region}.amazonaws.com" if "amazonaws" in host else host
    assert sent == [(wanted, region)]


def test_an_address_and_a_region_that_disagree_are_refused():
    with pytest.raises(SystemExit, match="is in eu-central-1, but"):
        objects_at("https://s3.eu-central-1.amazonaws.com", s3_region="us-east-1")


def test_a_busy_object_store_is_asked_again_later_and_its_certificate_is_verified(
    certificate, monkeypatch
):
    statuses, pauses = [200, 502, 503, 503], []

    class Busy(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(statuses.pop())
            self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=pauses.append))
    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"https://localhost:{server.server_port}"
        with pytest.raises(Unavailable, match="certificate verify failed"):
            objects_at(url).put_bytes("a", b"a")
        monkeypatch.setattr("certifi.where", lambda: str(certificate))
        objects_at(url).put_bytes("a", b"a")
        server.shutdown()
    assert statuses == []
    assert 0 < pauses[0] < pauses[1]
