"""What is checked before anything starts, so that a fault gives one clear message."""

import os
import re
import shutil
import socket
import subprocess
import sys

from redis import BusyLoadingError, RedisError

from worker.jobs.job_store import JobStore
from worker.jobs.storage import load_driver
from worker.settings import SettingError, Settings, is_loopback

# The job scripts use flags that came with this version.
OLDEST_REDIS = 7
GET_REDIS = (
    f"Redis {OLDEST_REDIS} or newer, or Valkey, is needed. Install it with "
    "`apt-get install redis-server`, `brew install redis` or "
    "`conda install -c conda-forge redis-server`, or set FIEDLER_REDIS_URL."
)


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
            f"Cannot listen on {settings.address}: {reason}. Choose another --host or --port."
        ) from None


def check_storage(settings: Settings) -> None:
    try:
        load_driver(settings)
    except (ImportError, ValueError) as error:
        raise SettingError(f"FIEDLER_STORAGE_URL cannot be used: {error}.") from None


def check_shared_redis(settings: Settings) -> None:
    if not settings.redis_url:
        raise SettingError("Set FIEDLER_REDIS_URL to the Redis that the API and workers share.")
    try:
        info = JobStore(settings).redis.info()
    except BusyLoadingError:
        return
    except (RedisError, TypeError, ValueError) as error:
        raise SettingError(f"The Redis at FIEDLER_REDIS_URL does not answer: {error}") from None
    _check_version("The Redis at FIEDLER_REDIS_URL", str(info["redis_version"]))
    if not info.get("aof_enabled") or info.get("maxmemory_policy") != "noeviction":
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


def _check_version(name: str, version: str) -> None:
    number = re.match(r"(\d+)[.\d]*", version)
    if number and int(number[1]) < OLDEST_REDIS:
        raise SettingError(f"{name} is version {number[0]}. {GET_REDIS}")
