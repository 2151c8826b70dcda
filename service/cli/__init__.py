"""The `fiedler` command. Heavy modules are imported inside commands, so that --help is quick."""

import click

from service.cli.cluster import cluster
from service.cli.predict import predict
from service.cli.roles import api, serve, worker


@click.group(
    commands=[cluster, predict, serve, api, worker],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fiedler")
def main() -> None:
    """Fiedler: clustering as a service.

    \b
    With no server:  fiedler cluster customers.csv -o labels.csv --report report.html
    With one:        fiedler serve
    """
