"""`fiedler serve`, `api` and `worker`: how they start, stop, and refuse to start."""

import json
import os
import signal
import socket
import subprocess
import sys
from datetime import datetime
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.core import labels_of
from tests.support.faults import SLOW, is_gone, kill, rigged, slow_csv, stray_files
from tests.support.service import FIEDLER, environment, eventually, free_port, running


def refusal(*arguments, command=(FIEDLER,), path=None, **settings):
    """What a command that must not start prints."""
    variables = environment(**settings) | ({"PATH": str(path)} if path else {})
    ended = subprocess.run(
        [*command, *map(str, arguments)], env=variables, capture_output=True, text=True, timeout=60
    )
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr
    return ended.stderr


def test_serve_prints_a_curl_line_that_works_and_ctrl_c_stops_everything(tmp_path):
    port = free_port()
    command = [FIEDLER, "serve", "--port", port, "--data-dir", tmp_path]
    variables = environment(api_keys="one,two", log_level="warning") | {"no_proxy": "127.0.0.1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running(command, env=variables, process_group=0, **streams) as process:
        _, ready, curl = (process.stdout.readline() for _ in range(3))
        assert f"http://127.0.0.1:{port}" in ready
        answer = subprocess.run(curl, shell=True, env=variables, capture_output=True, check=True)
        assert json.loads(answer.stdout)["status"] == "succeeded"

        parts = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert (process.wait(60), process.stderr.read()) == (0, "")
    eventually(lambda: all(map(is_gone, parts)))


def test_jobs_outlast_sigterm_and_sigkill_of_the_whole_service(tmp_path):
    with rigged(tmp_path) as first:
        port = urlsplit(first.url).port
        stopped, _ = first.processes.hold_slow_job(first)
        waiting = first.submit(slow_csv(), **SLOW).json()
        parts = first.processes.all()
        first.process.terminate()
        assert first.process.wait(60) == 0
        eventually(lambda: all(map(is_gone, parts)))

    with rigged(tmp_path, port=port) as second:
        assert [second.finished(job)["attempt"] for job in (stopped, waiting)] == [1, 1]
        killed, _ = second.processes.hold_slow_job(second)
        kill(*second.processes.all())

    with rigged(tmp_path, port=port) as third:
        third.processes.worker("large")
        killed = third.finished(killed)
        worker_there = third.processes.lines(message="Worker ready", queue="large")[-1]["time"]
        delay = datetime.fromisoformat(killed["started_at"]) - datetime.fromisoformat(worker_there)
        assert (killed["attempt"], delay.total_seconds() < 20) == (2, True)
        expected = labels_of(slow_csv(), **SLOW).tolist()
        for job in (stopped, waiting, killed):
            assert third.output(job, "labels")["labels"] == expected
        assert not stray_files(third)
        parts = third.processes.all()
        kill(third.processes.root)

    with rigged(tmp_path, port=port) as fourth:
        assert all(map(is_gone, parts))
        assert fourth.output(killed, "labels")["labels"] == expected


def test_a_second_serve_on_the_same_folder_is_refused(service):
    message = refusal("serve", "--port", free_port(), "--data-dir", service.data_dir)
    assert f"Another `fiedler serve` is using {service.data_dir}" in message
    assert service.is_ready()


@pytest.mark.parametrize("role", ["serve", "api"])
def test_a_busy_port_is_named(role, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal(role, "--port", port, "--data-dir", tmp_path)
    assert f"127.0.0.1:{port}: Address already in use" in message


@pytest.mark.parametrize("role", ["serve", "api"])
def test_an_open_address_needs_keys(role, tmp_path):
    message = refusal(role, "--host", "0.0.0.0", "--data-dir", tmp_path, api_keys=" , ")
    assert "FIEDLER_API_KEYS" in message


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "apt-get install redis-server"),
        ("echo 'Redis server v=6.2.14 sha=0'", "is version 6.2.14. Redis 7 or newer"),
        ("exit 1", "Could not start Redis: see"),
    ],
    ids=["missing", "old", "broken"],
)
def test_an_unusable_redis_program_gives_a_message(tmp_path, script, words):
    if script:
        (tmp_path / "redis-server").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "redis-server").chmod(0o700)
    # Redis is looked for beside the Python program too, so that is given another home.
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tmp_path / "python").chmod(0o700)
    start = f"import sys, service.cli; sys.executable = '{tmp_path}/python'; service.cli.main()"
    arguments = ("serve", "--port", free_port(), "--data-dir", tmp_path / "data")
    assert words in refusal(*arguments, command=(sys.executable, "-c", start), path=tmp_path)


@pytest.mark.parametrize("role", ["api", "worker"])
def test_a_role_without_its_redis_gives_a_message_and_no_password(role, tmp_path):
    assert "Set FIEDLER_REDIS_URL" in refusal(role, port=free_port())
    message = refusal(role, port=free_port(), redis_url=f"unix://:hidden@{tmp_path}/absent")
    assert "does not answer" in message
    assert "hidden" not in message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_rows", "many"),
        ("max_rows", "0"),
        ("cores", "-1"),
        ("log_level", "loud"),
        ("storage_url", "nonsense://x"),
    ],
)
def test_a_bad_setting_is_named(name, value, tmp_path):
    assert f"FIEDLER_{name.upper()}" in refusal("serve", "--data-dir", tmp_path, **{name: value})
