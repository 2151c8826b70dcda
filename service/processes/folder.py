"""The lock and the link to Redis's socket that `fiedler serve` keeps in its data folder."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from worker.settings import SettingError

# The children of a killed `fiedler serve` hold its folder for a moment longer.
LOCK_SECONDS = 2


@contextmanager
def locked(folder: str) -> Iterator[int]:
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
def redis_socket(folder: Path) -> Iterator[str]:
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
