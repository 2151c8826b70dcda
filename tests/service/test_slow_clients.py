"""Slow clients and greedy keys, against an API that starts with few open files."""

import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from tests.support.faults import ROWS, metric, paused, rigged
from tests.support.service import FIEDLER, Client, eventually, serving
from worker.settings import MEGABYTE, Settings

KEYS = {"api_keys": "greedy, modest"}
CROWD = 1000
HALF_A_HEADER = "GET /healthz HTTP/1.1\nHost: loc"


@pytest.fixture(scope="module", autouse=True)
def _many_files():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4 * CROWD), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("slow"), **KEYS) as service:
        service.headers["Authorization"] = "Bearer modest"
        yield service


@contextmanager
def limited_api(rig, folder, ulimit):
    command = folder / "fiedler"
    command.write_text(f'#!/bin/sh\nulimit {ulimit}\nexec "{FIEDLER}" "$@"\n')
    command.chmod(0o700)
    with serving(rig.data_dir, command, "api", redis_url=rig.redis_url, **KEYS) as api:
        api.headers.update(rig.headers)
        yield api


def upload(key, length):
    return (
        f"POST /v1/jobs HTTP/1.1\nHost: localhost\nAuthorization: Bearer {key}\n"
        f"Content-Type: application/json\nContent-Length: {length}\nConnection: close\n\n "
    )


@contextmanager
def crowd(service, *heads, size=CROWD):
    """Connections on which only one of `heads` has been sent, `size` of each."""
    address = ("127.0.0.1", urlsplit(service.url).port)
    with ExitStack() as stack:
        connections = []
        for head in heads * size:
            connections.append(stack.enter_context(socket.create_connection(address, 30)))
            connections[-1].sendall(head.replace("\n", "\r\n").encode())
        yield connections


def finish(connection, length):
    connection.sendall(b'{"data": [[1], [2], [8], [9]]}'.ljust(length - 1))
    return connection.recv(12)


def assert_serves(service, key):
    with Client(service.url, key) as client:
        assert client.get("/healthz", timeout=15).ok
        assert client.run(ROWS)


def test_thousands_of_slow_clients_delay_nobody_and_are_served_in_the_end(rig, tmp_path):
    with (
        limited_api(rig, tmp_path, "-S -n 256") as api,
        crowd(api, HALF_A_HEADER, upload("greedy", 100)) as connections,
    ):
        assert_serves(api, "modest")
        assert_serves(api, "greedy")
        assert finish(connections[1], 100) == finish(connections[-1], 100) == b"HTTP/1.1 202"


def test_when_files_run_out_the_greediest_lose_their_connections(rig, tmp_path):
    with (
        limited_api(rig, tmp_path, "-n 1024") as api,
        crowd(api, upload("modest", 100), size=1) as (oldest,),
        crowd(api, HALF_A_HEADER, upload("greedy", 100), upload("wrong", 100)),
    ):
        assert_serves(api, "modest")
        assert finish(oldest, 100) == b"HTTP/1.1 202"


def test_a_refused_upload_cannot_drip_for_ever(rig):
    def is_cut():
        with suppress(ConnectionError):
            return not connection.send(b" ")
        return True

    with crowd(rig, upload("wrong", MEGABYTE), size=1) as (connection,):
        eventually(is_cut)


def test_one_keys_uploads_leave_another_its_share(rig):
    large = {"data": b'{"data": [[1], [2]]}'.ljust(2 * MEGABYTE)}
    large["headers"] = {"Content-Type": "application/json"}
    with crowd(rig, upload("greedy", 2 * MEGABYTE), size=100), Client(rig.url, "greedy") as greedy:
        eventually(lambda: greedy.post("/v1/jobs", **large).status_code == 429)
        assert rig.post("/v1/jobs", **large).status_code == 202


def test_one_keys_previews_leave_another_its_share(rig):
    def preview(key):
        with Client(rig.url, key) as client:
            return client.post("/v1/jobs?validate_only=true", json={"data": ROWS}).status_code

    slots = Settings.api_threads // 8
    with ThreadPoolExecutor(2 * slots) as clients:
        with paused(*rig.processes.worker("small")):
            greedy = [clients.submit(preview, "greedy") for _ in range(slots + 1)]
            eventually(lambda: metric(rig, "fiedler_queue_depth", queue="small") == slots)
            eventually(lambda: any(answer.done() for answer in greedy))
            modest = clients.submit(preview, "modest")
            eventually(lambda: modest.done() or metric(rig, "fiedler_queue_depth") > slots)
        assert modest.result() == 200
        assert sorted(answer.result() for answer in greedy) == [200] * slots + [503]
