"""`fiedler cluster`: one job, here or on a service."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from clustering.errors import InputError
from service.cli.flags import option_flags
from worker.methods.catalogue import METHODS, load_request
from worker.settings import Settings

BAR_STEPS = 100


@click.command(params=list(option_flags()))
@click.argument("file", type=click.File("rb"))
@click.option("--method", type=click.Choice(list(METHODS)), help="[default: spectral]")
@click.option("--kind", help="What the table means.  [default: the method's first kind]")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write id,label here."
)
@click.option("--url", help="Run on the service at this URL instead of in this process.")
def cluster(
    file: BinaryIO,
    method: str | None,
    kind: str | None,
    output: Path | None,
    url: str | None,
    **flags: Any,
) -> None:
    """Cluster FILE and print a summary."""
    options = {name: value for name, value in flags.items() if value is not None}
    try:
        request = load_request(method, kind, options)
        bar: Any
        with click.progressbar(
            length=BAR_STEPS,
            file=sys.stderr,
            hidden=not sys.stderr.isatty(),
            item_show_func=lambda stage: stage,
        ) as bar:

            def progress(stage: str, done: float) -> None:
                bar.update(max(0, round(done * BAR_STEPS) - bar.pos), stage)

            if url:
                from service.cli.remote import run_remotely

                result, labels = run_remotely(url, request, options, file, progress)
            else:
                from worker.execution import execute
                from worker.export import as_csv

                made = execute(request, file, progress, Settings.from_environment())
                result, labels = made.summary, as_csv(made.rows.select(["id", "label"]))
            progress("done", 1)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    if output:
        output.write_bytes(labels)
    click.echo(f"{result['n_rows']:,} rows in {result['n_clusters']} clusters")
    for found in result["clusters"]:
        click.echo(f"  {found['label']:>3}: {found['size']:,} rows")
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning['message']}")
