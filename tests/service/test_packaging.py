"""The wheel, an install from git, and the compose file. No Docker engine is needed."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest

from service.processes.checks import find_redis
from tests.support.faults import ROWS, program
from tests.support.service import (
    START_SECONDS,
    Client,
    environment,
    eventually,
    free_port,
    running,
)

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PACKAGES = ("service", "worker", "clustering")
# The dependencies and the build backend are this environment's, so nothing is downloaded.
OFFLINE = (
    "--quiet",
    "--no-deps",
    "--no-index",
    "--no-build-isolation",
    "--disable-pip-version-check",
)


def call(*command, **arguments):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **arguments)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def files_under(root):
    paths = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return {p.relative_to(root) for p in paths if p.is_file() and "__pycache__" not in p.parts}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of just what the Dockerfile copies."""
    folder = tmp_path_factory.mktemp("source")
    for name in " ".join(re.findall(r"^COPY ([^-].*) /source", DOCKERFILE, re.M)).split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    identity = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=no",
    )
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--message=Source"]):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_install_runs_a_job_outside_the_checkout(source, tmp_path, form):
    venv.create(tmp_path / "env", symlinks=True)
    python, (site,) = tmp_path / "env/bin/python", tmp_path.glob("env/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    here = {"cwd": tmp_path, "env": environment() | {"PYTHONPATH": ""}}
    target = f"git+file://{source}"
    if form == "wheel":
        call(python, "-m", "pip", "wheel", *OFFLINE, source, **here)
        (target,) = tmp_path.glob("*.whl")
    call(
        python,
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--ignore-installed",
        "--no-compile",
        target,
        **here,
    )
    assert files_under(site) == files_under(source)
    assert str(site) in call(python, "-c", "import service; print(service.__file__)", **here)

    (tmp_path / "table.csv").write_text("x,kind\n1.0,a\n1.1,a\n1.2,a\n8.8,b\n8.9,b\n")
    call(tmp_path / "env/bin/fiedler", "cluster", "table.csv", "-k", 2, "-o", "labels.csv", **here)
    assert (tmp_path / "labels.csv").read_text().split()[1:] == ["0,0", "1,0", "2,0", "3,1", "4,1"]


def compose_config(**settings):
    command = [program("docker-compose"), "--env-file", "/dev/null", "config", "--format", "json"]
    return subprocess.run(
        command, cwd=ROOT, env=environment(**settings), capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services():
    return json.loads(compose_config(api_keys="key").stdout)["services"]


def test_compose_needs_a_key_and_publishes_only_the_api(services):
    refused = compose_config()
    assert (refused.returncode != 0, "FIEDLER_API_KEYS" in refused.stderr) == (True, True)
    assert [name for name, service in services.items() if service.get("ports")] == ["api"]
    assert services["api"]["volumes"] == services["worker"]["volumes"]
    assert re.findall(r"^USER (\S+)", DOCKERFILE, re.M)[-1] not in ("0", "root")


def test_the_commands_of_compose_make_a_healthy_service(services, tmp_path):
    """Only addresses and the volume's path differ from what the containers get."""
    port, redis_port, redis = free_port(), free_port(), Path(find_redis()).resolve()
    local = environment(port=port, data_dir=tmp_path, log_level="warning")
    local["PATH"] = f"{Path(sys.executable).parent}:{redis.parent}:{local['PATH']}"

    def start(name, *more):
        own = services[name].get("environment", {})
        own = {
            key: value.replace("redis:6379", f"127.0.0.1:{redis_port}")
            for key, value in own.items()
        }
        arguments = {"env": local | own, "cwd": tmp_path}
        _, check, *words = services[name]["healthcheck"]["test"]
        check = [check, *(["-p", str(redis_port)] if name == "redis" else []), *words]

        def is_healthy():
            return subprocess.run(check, capture_output=True, **arguments).returncode == 0

        assert not is_healthy()
        command = [*services[name]["command"], *more]
        stack.enter_context(running(command, stdout=subprocess.DEVNULL, **arguments))
        eventually(is_healthy, START_SECONDS)

    with ExitStack() as stack, Client(f"http://127.0.0.1:{port}", "key") as client:
        start("redis", "--bind", "127.0.0.1", "--port", redis_port)
        start("api")
        job = client.submit(ROWS, n_clusters=2).json()
        assert client.get("/readyz").status_code == 503
        start("worker")
        assert client.output(client.finished(job), "labels")["labels"] == [0, 0, 1, 1]
        assert client.is_ready()
