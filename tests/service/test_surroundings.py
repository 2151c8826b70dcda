"""What a working directory, Kubernetes and sibling containers put around the service."""

import shutil
import subprocess
from contextlib import chdir

import pytest

from tests.support.faults import ROWS
from tests.support.service import FIEDLER, environment, serving

SERVICE_LINKS = {
    "port": "tcp://127.0.0.1:80",
    "port_80_tcp": "tcp://127.0.0.1:80",
    "port_80_tcp_addr": "127.0.0.1",
    "port_80_tcp_port": 80,
    "port_80_tcp_proto": "tcp",
    "service_host": "127.0.0.1",
    "service_port": 80,
    "api_port": "tcp://127.0.0.1:80",
    "redis_port": "tcp://127.0.0.1:6379",
}
STRAYS = ("worker", "clustering", "service", "flask", "numpy", "gunicorn.conf", "celeryconfig")
OWN_PID_NAMESPACE = ("unshare", "--map-root-user", "--pid", "--fork")


def check_worker(service, *prefix, **settings):
    variables = environment(redis_url=f"unix://{service.data_dir}/redis.sock", **settings)
    command = [*prefix, FIEDLER, "worker", "--check"]
    ended = subprocess.run(command, env=variables, capture_output=True, text=True)
    return ended.returncode, ended.stderr.strip()


def test_no_file_in_the_working_directory_is_run(tmp_path):
    for name in STRAYS:
        (tmp_path / f"{name}.py").write_text(f"open('{name}.ran', 'w'); raise SystemExit(1)")
    with chdir(tmp_path), serving("data") as client:
        assert client.output(client.run(ROWS, n_clusters=2), "labels")["labels"] == [0, 0, 1, 1]
    assert not list(tmp_path.glob("*.ran"))


def test_the_service_links_of_kubernetes_are_not_settings(service):
    assert check_worker(service, **SERVICE_LINKS) == (0, "")
    assert "FIEDLER_PORT must be" in check_worker(service, port="eighty")[1]


def test_a_container_does_not_pass_on_the_workers_of_a_sibling(service):
    if not shutil.which("unshare") or subprocess.run([*OWN_PID_NAMESPACE, "true"]).returncode:
        pytest.skip("This user cannot make a PID namespace.")
    assert check_worker(service) == (0, "")
    assert check_worker(service, *OWN_PID_NAMESPACE) == (1, "No worker is ready here.")
