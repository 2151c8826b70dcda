"""The cores and memory that this process may use: the machine's, or less under a cgroup's limit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_core_limits()])


def available_memory() -> int:
    import psutil

    limits = _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([psutil.virtual_memory().total, *(size for (size,) in limits)])


@cache
def _core_limits() -> list[int]:
    limits = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return [math.ceil(quota / period) for quota, period in limits]


def _limits(controller: str, v2_files: list[str], v1_files: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for this process's cgroup and each above it that sets a limit.

    joblib reads only the top of the tree, which misses a systemd unit's or a batch job's limit.
    """
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount, files = (CGROUPS / controller, v1_files) if controllers else (CGROUPS, v2_files)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            words = [word for name in files for word in _read(mount / group / name).split()]
            # No limit is written as "max" or -1.
            if words and all(map(str.isdecimal, words)):
                yield list(map(int, words))


def _read(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""
