"""Every setting, read from its FIEDLER_* environment variable here and nowhere else."""

import os
from dataclasses import dataclass, fields
from typing import Any, Self

MEGABYTE = 2**20


class SettingError(ValueError):
    pass


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    data_dir: str = "fiedler-data"
    # Empty: `fiedler serve` starts a private Redis in `data_dir`.
    redis_url: str = ""
    # An fsspec URL. Empty: a folder in `data_dir`.
    storage_url: str = ""

    api_processes: int = 1
    api_threads: int = 32
    longest_wait_seconds: int = 60
    # Inputs up to this size go to the queue of small jobs, which has its own worker.
    small_job_bytes: int = MEGABYTE
    job_deadline_seconds: int = 3600
    job_lifetime_seconds: int = 7 * 24 * 3600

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

    @classmethod
    def from_environment(cls) -> Self:
        values: dict[str, Any] = {}
        for field in fields(cls):
            name = variable(field.name)
            if text := os.environ.get(name):
                try:
                    values[field.name] = int(text) if field.type is int else text
                except ValueError:
                    raise SettingError(f"{name} must be a whole number, not {text!r}.") from None
        return cls(**values)

    def as_environment(self) -> dict[str, str]:
        """This process's environment with these settings in it, for a child process."""
        own = {variable(field.name): str(getattr(self, field.name)) for field in fields(self)}
        return {**os.environ, **own}


def variable(setting: str) -> str:
    return f"FIEDLER_{setting.upper()}"
