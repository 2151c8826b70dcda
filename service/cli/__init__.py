"""The `fiedler` command. Heavy modules are imported inside commands, so that --help is quick."""

import click

from service.cli.cluster import cluster
from service.cli.roles import api, serve, worker


@click.group(commands=[cluster, serve, api, worker])
@click.version_option(package_name="fiedler")
def main() -> None:
    """Fiedler: clustering as a service."""
