"""`fiedler cluster`: one job, here or on a service."""

import json
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from clustering.methods import DEFAULT_METHOD, METHODS, Request, load_request
from service.cli.failure import BAD_USAGE, EXIT_CODES, Failure, plain_failures
from service.cli.flags import Sectioned, given_options, option_flags
from service.cli.session import (
    path_flag,
    progress_bar,
    reduce_gc,
    rereadable,
    shared_flags,
    show,
)
from service.cli.summary import describe_preview, describe_result
from service.cli.targets import check_targets, write
from worker.settings import Settings

if TYPE_CHECKING:
    from service.cli.local import LocalJob
    from service.cli.remote import RemoteJob

# The methods that give no labels, and what -o writes for them.
ARRAY_OF_METHOD = {"embedding": "embedding", "distances": "matrix"}
HELP = """Cluster FILE and print a summary.

FILE is CSV, TSV, JSON, JSON Lines, Parquet, Arrow, xlsx or npy, gzipped or not; - is standard
input. Outputs take their format from their suffix: .csv, .tsv, .parquet, .json, .jsonl or .npy.

\b
Examples:
  fiedler cluster customers.csv --dry-run
  fiedler cluster customers.csv -k 4 --id-column customer -o labels.csv --report report.html
  fiedler cluster customers.xlsx --column-types zip=categorical,notes=ignore --write-back out.csv
  fiedler cluster pairs.csv --method correlation -o groups.csv

\b
Methods, and the kinds of input that they take (the first is the default):
""" + "\n".join(
    f"  {method.name:<12} {method.summary}\n  {'':<12} --kind {', '.join(method.kinds)}"
    for method in METHODS.values()
)


@click.command(
    cls=Sectioned,
    params=option_flags(),
    help=HELP,
    short_help="Cluster a file and print a summary.",
    epilog=EXIT_CODES,
)
@click.argument("file", type=click.File("rb"))
@click.option("--method", metavar="NAME", help=f"One of the above.  [default: {DEFAULT_METHOD}]")
@click.option("--kind", metavar="NAME", help="What the table means.")
@click.option("--dry-run", is_flag=True, help="Show how FILE would be read, and stop.")
@path_flag("-o", "--out", help="Write the labels, or the embedding or matrix of those methods.")
@path_flag("--save-embedding", help="Write the spectral coordinates as well.")
@path_flag("--report", help="Write a self-contained HTML report.")
@path_flag("--save-model", help="Write the model of a table, for `fiedler predict`.")
@shared_flags
@plain_failures()
def cluster(
    file: BinaryIO,
    method: str | None,
    kind: str | None,
    dry_run: bool,
    as_json: bool,
    url: str | None,
    api_key: str | None,
    retries: int,
    **flags: Any,
) -> None:
    names = ("out", "save_embedding", "report", "save_model", "write_back")
    paths = given_options({f"--{name.replace('_', '-')}": flags.pop(name) for name in names})
    options = given_options(flags)
    request = load_request(method, kind, options)
    _check_output_flags(request, paths)
    check_targets(paths, [file])
    if not url or paths:
        reduce_gc()
    with rereadable(file) as source:
        if url:
            from service.cli.remote import ApiClient

            service = ApiClient(url, api_key, retries)
            form = {"method": request.method.name, "kind": request.options.kind}
            form["options"] = json.dumps(options)
        if dry_run:
            if url:
                document = service.upload("/v1/jobs?validate_only=true", source, **form)
            else:
                from worker.tasks.preview import preview

                document = preview(request, source, Settings.from_environment())
            show(document, describe_preview, as_json)
            return
        job: LocalJob | RemoteJob
        with progress_bar() as progress:
            if url:
                progress("uploading", 0)
                job = service.follow(service.upload("/v1/jobs", source, **form), progress)
            else:
                from service.cli import local

                job = local.LocalJob.run(request, source, progress)
            if paths:
                progress("writing", 0.95)
                _write_outputs(job, request, source, paths)
    show(job.result(), describe_result, as_json, to_stderr="-" in paths.values())


def _check_output_flags(request: Request, paths: dict[str, str]) -> None:
    method = request.method.name
    needs = {
        "--save-embedding": (method == "spectral", "--method spectral"),
        "--write-back": (method not in ARRAY_OF_METHOD, "a method that gives labels"),
        "--save-model": (
            (method, request.options.kind) == ("spectral", "table"),
            "spectral on a table",
        ),
    }
    for flag, (met, need) in needs.items():
        if flag in paths and not met:
            raise Failure(f"{flag} needs {need}.", BAD_USAGE)


def _write_outputs(
    job: "LocalJob | RemoteJob", request: Request, source: BinaryIO, paths: dict[str, str]
) -> None:
    from service.cli.tables import write_copy, write_rows

    for flag, path in paths.items():
        if flag == "--report":
            write(path, job.report())
        elif flag == "--save-model":
            write(path, job.model())
        elif flag == "--write-back":
            from worker.formats.read import read_copy

            raw = read_copy(source, request.options, Settings.from_environment())
            write_copy(path, raw, request.options.kind, job.table("labels"))
        elif flag == "--save-embedding":
            write_rows(path, job.table("embedding"))
        else:
            write_rows(path, job.table(ARRAY_OF_METHOD.get(request.method.name, "labels")))
