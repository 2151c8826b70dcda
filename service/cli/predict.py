"""`fiedler predict`: labels for new rows, from a saved model or one on a service."""

import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from clustering.reporting import Progress
from service.cli.failure import BAD_USAGE, EXIT_CODES, Failure, plain_failures
from service.cli.flags import Sectioned
from service.cli.session import (
    path_flag,
    progress_bar,
    reduce_gc,
    rereadable,
    shared_flags,
    show,
)
from service.cli.summary import describe_result
from service.cli.targets import check_targets
from worker.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

    from clustering.model.model import SpectralModel
    from service.cli.remote import ApiClient

Labelled = tuple["pa.Table", dict[str, Any]]


@click.command(cls=Sectioned, epilog=EXIT_CODES)
@click.argument("model")
@click.argument("file", type=click.File("rb"))
@path_flag("-o", "--out", help="Write id, label, confidence and the flags of doubtful rows.")
@shared_flags
@plain_failures()
def predict(
    model: str,
    file: BinaryIO,
    out: str | None,
    write_back: str | None,
    as_json: bool,
    url: str | None,
    api_key: str | None,
    retries: int,
) -> None:
    """Label the rows of a file with a fitted model.

    MODEL is a file from `fiedler cluster --save-model` or, with --url, the id of a model on that
    service.

    \b
    Example:
      fiedler cluster customers.csv -k 4 --save-model segments.zip
      fiedler predict segments.zip new.csv -o labels.csv
    """
    reduce_gc()
    from clustering.model.file import decode_model
    from service.cli.tables import write_copy, write_rows
    from worker.formats.read import read_new_rows

    paths = {"--out": out, "--write-back": write_back}
    with ExitStack() as stack:
        stored = [] if url else [stack.enter_context(open(model, "rb"))]
        check_targets(paths, [file, *stored])
        source = stack.enter_context(rereadable(file))
        progress = stack.enter_context(progress_bar())
        if url:
            from service.cli.remote import ApiClient

            if not re.fullmatch(r"\w+", model, re.ASCII):
                raise Failure(f"With --url, MODEL is a model's id, unlike {model!r}.", BAD_USAGE)
            service = ApiClient(url, api_key, retries)
            rows, result = _on_service(service, model, source, progress)
        else:
            saved = decode_model(stored[0].read())
            rows, result = _here(saved, source, progress)
        if out:
            write_rows(out, rows)
        if write_back:
            if url:
                saved = decode_model(service.call("GET", f"/v1/models/{model}/file"))
            fields, limits = saved.fields, Settings.from_environment()
            copy = read_new_rows(
                source, fields, limits, saved.id_column, saved.input_columns, copying=True
            )
            write_copy(write_back, copy, "table", rows)
    show(result, describe_result, as_json, to_stderr="-" in paths.values())


def _here(saved: "SpectralModel", source: BinaryIO, progress: Progress) -> Labelled:
    from clustering.parallel import use_threads
    from worker.execution import predict

    with use_threads():
        output = predict(saved, source, progress, Settings.from_environment())
    return output.rows, output.summary


def _on_service(service: "ApiClient", model: str, source: BinaryIO, progress: Progress) -> Labelled:
    import numpy as np

    answer = service.upload(f"/v1/models/{model}/predict", source)
    if "labels" not in answer:
        job = service.follow(answer, progress)
        return _rows(service.document("GET", f"/v1/jobs/{job.id}/labels")), job.result()
    warnings, sizes = answer.pop("warnings"), np.bincount(answer["labels"]).tolist()
    n_clusters = service.document("GET", f"/v1/models/{model}")["n_clusters"]
    sizes += [0] * (n_clusters - len(sizes))
    clusters = [{"label": label, "size": size} for label, size in enumerate(sizes)]
    counts = {"n_rows": sum(sizes), "n_clusters": n_clusters}
    return _rows(answer), counts | {"clusters": clusters, "warnings": warnings}


def _rows(document: dict[str, Any]) -> "pa.Table":
    """A labels document as the table that it was made from."""
    import pyarrow as pa

    singular = {"ids": "id", "labels": "label"}
    return pa.table({singular.get(name, name): cells for name, cells in document.items()})
