"""The command line of each part of the service."""

import os
import shutil
import sys

from service.processes.supervisor import Part
from worker.jobs.record import QUEUES
from worker.settings import SettingError, Settings

# -P keeps a folder named `worker` or `service` in the working directory from shadowing ours.
PYTHON = (sys.executable, "-P", "-m")


def api_part(settings: Settings) -> Part:
    return Part(
        "the API",
        [
            *(*PYTHON, "gunicorn", "service.api.app:create_app()"),
            *("--bind", address(settings), "--no-control-socket", "--log-level", "warning"),
            *("--workers", str(settings.api_processes), "--threads", str(settings.api_threads)),
            *("--graceful-timeout", "5"),
        ],
    )


def worker_parts() -> list[Part]:
    return [Part(f"the {queue}-job worker", [*PYTHON, "worker.queue", queue]) for queue in QUEUES]


def redis_part(folder: str, socket: str) -> Part:
    """A Redis that only this user can reach, and that syncs each write before it answers."""
    return Part(
        "Redis",
        [
            *(find_redis(), "--port", "0", "--unixsocket", socket, "--unixsocketperm", "700"),
            *("--dir", folder, "--appendonly", "yes", "--appendfsync", "always", "--save", ""),
            *("--maxmemory-policy", "noeviction", "--logfile", "redis.log"),
        ],
    )


def find_redis() -> str:
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    if found := shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path):
        return found
    raise SettingError(
        "Redis 7 or Valkey is needed. Install it with `apt-get install redis-server`, "
        "`brew install redis` or `conda install -c conda-forge redis-server`, "
        "or set FIEDLER_REDIS_URL."
    )


def address(settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"{host}:{settings.port}"
