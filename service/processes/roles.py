"""What `fiedler serve`, `fiedler api` and `fiedler worker` run."""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace

import urllib3

from service.processes.parts import address, api_part, redis_part, worker_parts
from service.processes.supervisor import supervise
from worker.settings import SettingError, Settings

# The core spreads work over threads itself, and a process with idle pools is unsafe to fork.
SERIAL_LIBRARIES = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def serve(settings: Settings) -> None:
    settings = replace(settings, data_dir=os.path.abspath(settings.data_dir))
    os.makedirs(settings.data_dir, mode=0o700, exist_ok=True)
    # A socket's path must be short, which the data folder's may not be.
    with tempfile.TemporaryDirectory(prefix="fiedler-", dir="/tmp") as sockets:
        parts = []
        if not settings.redis_url:
            parts.append(redis_part(settings.data_dir, f"{sockets}/redis"))
            settings = replace(settings, redis_url=f"unix://{sockets}/redis")
        parts += [api_part(settings), *worker_parts()]
        print("Starting Fiedler. The first start compiles its kernels.", flush=True)
        supervise(parts, _environment(settings), Greeter(f"http://{address(settings)}"))


def api(settings: Settings) -> None:
    command = api_part(settings).command
    os.execve(command[0], list(command), _environment(settings))


def worker(settings: Settings) -> None:
    supervise(worker_parts(), _environment(settings), lambda: None)


class Greeter:
    """Prints the URL and a line to try, once the service is ready."""

    def __init__(self, url: str) -> None:
        self._url, self._greeted = url.replace("//0.0.0.0:", "//127.0.0.1:"), False

    def __call__(self) -> None:
        if self._greeted:
            return
        with suppress(urllib3.exceptions.HTTPError):
            answer = urllib3.request("GET", f"{self._url}/readyz", retries=False, timeout=1)
            self._greeted = answer.status == 200
        if self._greeted:
            print(
                f"Fiedler is ready at {self._url} (API docs at /docs). Try:\n"
                f"  curl {self._url}/v1/jobs -H 'Prefer: wait=10' "
                "-H 'Content-Type: application/json' -d '{\"data\": [[1], [2], [8], [9]]}'",
                flush=True,
            )


def _environment(settings: Settings) -> dict[str, str]:
    if not settings.redis_url:
        raise SettingError("Set FIEDLER_REDIS_URL to the Redis that the API and workers share.")
    return settings.as_environment() | SERIAL_LIBRARIES
