"""The commands that run the service."""

import os
from dataclasses import replace
from typing import Any

import click

from worker.settings import SettingError, Settings

host = click.option("--host", help=f"The address to listen on.  [default: {Settings.host}]")
port = click.option("--port", type=click.IntRange(1, 65535), help=f"[default: {Settings.port}]")
data_dir = click.option(
    "--data-dir", help=f"The folder for jobs and models.  [default: {Settings.data_dir}]"
)


@click.command()
@host
@port
@data_dir
def serve(**flags: Any) -> None:
    """Run the API, the workers and a private Redis."""
    _run_role("serve", flags)


@click.command()
@host
@port
@data_dir
def api(**flags: Any) -> None:
    """Run the API alone, on the Redis at FIEDLER_REDIS_URL."""
    _run_role("api", flags)


@click.command()
@data_dir
@click.option("--check", is_flag=True, help="Only exit with 0 if the workers here are ready.")
def worker(check: bool, **flags: Any) -> None:
    """Run the workers alone, on the Redis at FIEDLER_REDIS_URL."""
    _run_role("check_worker" if check else "worker", flags)


def _run_role(role: str, flags: dict[str, Any]) -> None:
    if not hasattr(os, "fork"):
        raise click.ClickException(
            "The service needs Linux or macOS. On Windows, run it in WSL or a container; "
            "`fiedler cluster` and `fiedler predict` need no service."
        )
    from service.processes import roles

    given = {name: value for name, value in flags.items() if value is not None}
    try:
        getattr(roles, role)(replace(Settings.from_environment(), **given))
    except SettingError as error:
        raise click.ClickException(str(error)) from None
