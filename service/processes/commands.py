"""The command line of each process of the service."""

import sys

from service.processes.supervisor import ChildProcess
from worker.settings import Settings

# -P keeps a folder named `worker` or `service` in the working directory from shadowing ours.
PYTHON = (sys.executable, "-P", "-m")


def api_process(settings: Settings) -> ChildProcess:
    return ChildProcess(
        "the API",
        [
            *(*PYTHON, "gunicorn", "service.api.app:create_app()"),
            *("--bind", address(settings), "--no-control-socket", "--log-level", "warning"),
            *("--logger-class", "service.processes.server.ServerLog"),
            *("--worker-class", "service.processes.server.Server"),
            *("--workers", str(settings.api_processes), "--threads", str(settings.api_threads)),
            # The first start compiles kernels. A request's own time is not bound by this.
            *("--timeout", "600", "--graceful-timeout", "5", "--keep-alive", "75"),
        ],
    )


def workers_process() -> ChildProcess:
    return ChildProcess("the workers", [*PYTHON, "worker.queue"])


def redis_process(program: str, folder: str, socket: str) -> ChildProcess:
    """A Redis that only this user can reach, and that syncs each write before it answers."""
    return ChildProcess(
        "Redis",
        [
            *(program, "--port", "0", "--unixsocket", socket, "--unixsocketperm", "700"),
            *("--dir", folder, "--appendonly", "yes", "--appendfsync", "always", "--save", ""),
            *("--maxmemory-policy", "noeviction", "--logfile", "redis.log"),
        ],
        log=f"{folder}/redis.log",
    )


def address(settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"{host}:{settings.port}"
