"""Every setting, read from its FIEDLER_* environment variable here and nowhere else.

docs/operations.md describes each of them.
"""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, field, fields
from ipaddress import ip_address
from typing import Any, Self

from clustering.machine import available_memory

MEGABYTE = 2**20
LOG_LEVELS = ("debug", "info", "warning", "error")
# Any other number must be 1 or more, unless its default is 0.
MINIMUMS = {"api_threads": 8, "lease_seconds": 2}
# Kubernetes sets FIEDLER_PORT to such an address in every pod beside a Service named fiedler.
SERVICE_LINKS = ("tcp://", "udp://", "sctp://")


class SettingError(ValueError):
    pass


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    data_dir: str = "fiedler-data"
    # Empty: `fiedler serve` starts a private Redis in `data_dir`.
    redis_url: str = field(default="", repr=False)
    # An fsspec URL. Empty: a folder in `data_dir`.
    storage_url: str = ""
    # Separated by commas. Empty: the API serves this machine only.
    api_keys: str = field(default="", repr=False)
    log_level: str = "info"

    api_processes: int = 1
    api_threads: int = 128
    longest_wait_seconds: int = 60
    # How many jobs of each size a `fiedler worker` runs at once.
    small_workers: int = 1
    large_workers: int = 1
    # The cores that the jobs on a host share. 0: all of them.
    cores: int = 0
    # Inputs up to this size go to the queue of small jobs...
    small_job_bytes: int = MEGABYTE
    # ...and move to the other if they run for longer than this while another waits.
    small_job_seconds: int = 2
    # Long enough that a busy host is not taken for a dead one.
    lease_seconds: int = 10
    job_deadline_seconds: int = 3600
    job_lifetime_seconds: int = 7 * 24 * 3600
    # An upload that has not become a job in this time is erased.
    orphan_seconds: int = 900

    # For each API key.
    max_queued_jobs: int = 1000
    max_job_memory_bytes: int = field(default_factory=lambda: available_memory() * 3 // 4)
    # Kept for Redis's log and for the results of jobs that are already accepted.
    min_free_disk_bytes: int = 64 * MEGABYTE
    max_upload_bytes: int = 2048 * MEGABYTE
    max_json_bytes: int = 128 * MEGABYTE
    # After decompression.
    max_input_bytes: int = 4096 * MEGABYTE
    max_rows: int = 50_000_000
    max_columns: int = 20_000
    max_cells: int = 250_000_000
    max_levels: int = 100_000
    max_nesting: int = 16
    max_clusters: int = 1000

    @property
    def keys(self) -> list[str]:
        return self.api_keys.replace(",", " ").split()

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def from_environment(cls) -> Self:
        values: dict[str, Any] = {}
        for setting in fields(cls):
            text = os.environ.get(variable(setting.name))
            if text and not (setting.name == "port" and text.startswith(SERVICE_LINKS)):
                minimum = MINIMUMS.get(setting.name, 1 if setting.default else 0)
                is_number = setting.type is int
                values[setting.name] = _number(setting.name, text, minimum) if is_number else text
        settings = cls(**values)
        if settings.log_level.lower() not in LOG_LEVELS:
            raise SettingError(f"{variable('log_level')} must be one of {', '.join(LOG_LEVELS)}.")
        return settings

    def as_environment(self) -> dict[str, str]:
        """This process's environment with these settings in it, for a child process."""
        own = {variable(each.name): str(getattr(self, each.name)) for each in fields(self)}
        # Celery lets variables that were meant for another application override our settings.
        foreign = ("CELERY_", "KOMBU_")
        return {name: os.environ[name] for name in os.environ if not name.startswith(foreign)} | own


def variable(setting: str) -> str:
    return f"FIEDLER_{setting.upper()}"


def container_name() -> str:
    """The host name and, since containers may share one, Linux's PID namespace."""
    with suppress(OSError):
        return f"{socket.gethostname()}:{os.stat('/proc/self/ns/pid').st_ino}"
    return socket.gethostname()


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


def _number(setting: str, text: str, minimum: int) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise SettingError(
            f"{variable(setting)} must be a whole number, {minimum} or more, not {text!r}."
        )
    return int(text)
