"""What is checked before anything starts, so that a fault gives one clear message."""

import fcntl
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import BusyLoadingError, RedisError

from service.api.hosts import is_loopback
from service.processes.parts import address
from worker.jobs.ledger import Ledger
from worker.jobs.storage import load_driver
from worker.settings import SettingError, Settings

# The job scripts use flags that came with this version.
OLDEST_REDIS = 7
GET_REDIS = (
    f"Redis {OLDEST_REDIS} or newer, or Valkey, is needed. Install it with "
    "`apt-get install redis-server`, `brew install redis` or "
    "`conda install -c conda-forge redis-server`, or set FIEDLER_REDIS_URL."
)
# The parts of a killed `fiedler serve` hold its folder for a moment longer.
LOCK_SECONDS = 2


def check_address(settings: Settings) -> None:
    if not settings.keys and not is_loopback(settings.host):
        raise SettingError(
            f"Other machines could reach {settings.host}, so set FIEDLER_API_KEYS, "
            "for example to the output of `openssl rand -hex 32`."
        )
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).split(" (")[0]
        raise SettingError(
            f"Cannot listen on {address(settings)}: {reason}. Choose another --host or --port."
        ) from None


def check_storage(settings: Settings) -> None:
    try:
        load_driver(settings)
    except (ImportError, ValueError) as error:
        raise SettingError(
            f"FIEDLER_STORAGE_URL cannot be used: {error}. S3 needs Fiedler's `s3` extra."
        ) from None


def check_shared_redis(settings: Settings) -> None:
    if not settings.redis_url:
        raise SettingError("Set FIEDLER_REDIS_URL to the Redis that the API and workers share.")
    try:
        about = Ledger(settings).redis.info()
    except BusyLoadingError:
        return
    except (RedisError, ValueError) as error:
        raise SettingError(f"The Redis at FIEDLER_REDIS_URL does not answer: {error}") from None
    _check_version("The Redis at FIEDLER_REDIS_URL", str(about["redis_version"]))
    if not about.get("aof_enabled") or about.get("maxmemory_policy") != "noeviction":
        print(
            "Warning: this Redis can lose jobs. Give it `appendonly yes`, `appendfsync always` "
            "and `maxmemory-policy noeviction`.",
            file=sys.stderr,
        )


def find_redis() -> str:
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    found = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if not found:
        raise SettingError(GET_REDIS)
    banner = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    _check_version(found, banner.partition("v=")[2])
    return found


@contextmanager
def sole_use(folder: str) -> Iterator[int]:
    """Lock the data folder. The lock lasts while any process has the descriptor that is given."""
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


def _try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _check_version(name: str, version: str) -> None:
    number = re.match(r"(\d+)[.\d]*", version)
    if number and int(number[1]) < OLDEST_REDIS:
        raise SettingError(f"{name} is version {number[0]}. {GET_REDIS}")
