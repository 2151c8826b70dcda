"""What `fiedler serve`, `fiedler api` and `fiedler worker` run."""

import fcntl
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import urllib3
from redis import RedisError

from service.processes import checks
from service.processes.supervisor import ChildProcess, supervise
from worker.jobs.job_store import JobStore
from worker.jobs.record import QUEUES
from worker.logs import start_logging
from worker.settings import SettingError, Settings, container_name

# The core spreads work over threads itself, and a process with idle pools is unsafe to fork.
SERIAL_LIBRARIES = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# glibc's malloc then asks for huge pages, which spares a large input most of its page faults.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
# -P keeps a folder named `worker` or `service` in the working directory from shadowing ours.
PYTHON = (sys.executable, "-P", "-m")
# The children of a killed `fiedler serve` hold its folder for a moment longer.
LOCK_SECONDS = 2
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(settings: Settings) -> None:
    settings = replace(settings, data_dir=os.path.abspath(settings.data_dir))
    start_logging(settings)
    checks.check_storage(settings)
    with ExitStack() as stack:
        lock = stack.enter_context(_locked(settings.data_dir))
        checks.check_address(settings)
        children = [_workers_process(), _api_process()]
        if settings.redis_url:
            checks.check_shared_redis(settings)
        else:
            program = checks.find_redis()
            path = stack.enter_context(_redis_socket(Path(settings.data_dir)))
            children.insert(0, _redis_process(program, settings.data_dir, path))
            settings = replace(settings, redis_url=f"unix://{path}")
        print("Starting Fiedler. The first start compiles its kernels.", flush=True)
        supervise(children, _environment(settings), lambda: _announce_if_ready(settings), [lock])


def api(settings: Settings) -> None:
    checks.check_address(settings)
    checks.check_storage(settings)
    checks.check_shared_redis(settings)
    command = _api_process().command
    os.execve(command[0], list(command), _environment(settings))


def worker(settings: Settings) -> None:
    start_logging(settings)
    checks.check_storage(settings)
    checks.check_shared_redis(settings)
    store = JobStore(settings)
    supervise([_workers_process()], _environment(settings), lambda: _has_workers_here(store))


def check_worker(settings: Settings) -> None:
    """Exit with status 1 unless this host's or container's workers are taking jobs."""
    checks.check_shared_redis(settings)
    raise SystemExit(0 if _has_workers_here(JobStore(settings)) else "No worker is ready here.")


def _api_process() -> ChildProcess:
    return ChildProcess("the API", [*PYTHON, "service.processes.gunicorn_main"])


def _workers_process() -> ChildProcess:
    return ChildProcess("the workers", [*PYTHON, "worker.queue"])


def _redis_process(program: str, folder: str, socket: str) -> ChildProcess:
    """A Redis that only this user can reach, and that syncs each write before it answers."""
    return ChildProcess(
        "Redis",
        [
            *(program, "--port", "0", "--unixsocket", socket, "--unixsocketperm", "700"),
            *("--dir", folder, "--appendonly", "yes", "--appendfsync", "always", "--save", ""),
            *("--maxmemory-policy", "noeviction", "--logfile", "redis.log"),
            # By default the log grows to 64 MB, which is more than the disk's reserve keeps for it.
            *("--auto-aof-rewrite-min-size", "4mb"),
        ],
        log=f"{folder}/redis.log",
    )


@contextmanager
def _locked(folder: str) -> Iterator[int]:
    """Lock the data folder. The lock lasts while any process has the yielded descriptor."""
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        lock = os.open(os.path.join(folder, "lock"), os.O_WRONLY | os.O_CREAT, 0o600)
    except OSError as error:
        raise SettingError(f"Cannot use the folder {folder}: {error.strerror}.") from None
    try:
        deadline = time.monotonic() + LOCK_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                raise SettingError(
                    f"Another `fiedler serve` is using {folder}. Choose another --data-dir."
                )
            time.sleep(0.05)
        yield lock
    finally:
        os.close(lock)


@contextmanager
def _redis_socket(folder: Path) -> Iterator[str]:
    """A socket's path must be short, which the folder's may not be, so the folder gets a link."""
    link = folder / "redis.sock"
    if link.is_symlink():  # left by a service that was killed
        with suppress(OSError):
            link.readlink().unlink(missing_ok=True)
            link.readlink().parent.rmdir()
        link.unlink()
    with tempfile.TemporaryDirectory(prefix="fiedler-", dir="/tmp") as sockets:
        link.symlink_to(f"{sockets}/redis")
        try:
            yield f"{sockets}/redis"
        finally:
            link.unlink(missing_ok=True)


def _try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _has_workers_here(store: JobStore) -> bool:
    here = f"{container_name()}:"
    with suppress(RedisError):
        return all(any(name.startswith(here) for name in store.workers(q)) for q in QUEUES)
    return False


def _announce_if_ready(settings: Settings) -> bool:
    """Print the URL and a line to try, once the service is ready."""
    local = replace(settings, host=LOOPBACK_FOR_WILDCARD.get(settings.host, settings.host))
    url = f"http://{local.address}"
    try:
        if urllib3.request("GET", f"{url}/readyz", retries=False, timeout=1).status != 200:
            return False
    except urllib3.exceptions.HTTPError:
        return False
    key = ' -H "Authorization: Bearer ${FIEDLER_API_KEYS%%,*}"' if settings.keys else ""
    print(
        f"Fiedler is ready at {url} (API docs at /docs). Try:\n"
        f"  curl {url}/v1/jobs{key} -H 'Prefer: wait=10' "
        "-H 'Content-Type: application/json' -d '{\"data\": [[1], [2], [8], [9]]}'",
        flush=True,
    )
    return True


def _environment(settings: Settings) -> dict[str, str]:
    return HUGE_PAGES | settings.as_environment() | SERIAL_LIBRARIES
