"""How an input would be read, without running its method."""

import io
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from clustering.data.columns import survey_features
from clustering.data.dataset import Edges, Labelings, Matrix, Table
from clustering.data.matrix import finite_square
from clustering.data.parsing import is_opaque
from clustering.data.values import as_text
from clustering.methods import Request, load_request
from clustering.parallel import use_threads
from clustering.reporting import Progress
from worker.formats.read import read_dataset
from worker.output import Output
from worker.settings import Settings

if TYPE_CHECKING:
    from worker.jobs.record import Job
    from worker.jobs.service import JobService

# A sample is the first few distinct values among the first rows, each cut short.
SAMPLE_VALUES, SAMPLE_ROWS, SAMPLE_CHARACTERS = 5, 50, 80


def run(service: "JobService", job: "Job", source: BinaryIO, progress: Progress) -> Output:
    progress("reading", 0.0)
    request = load_request(job.method, job.kind, job.options)
    return Output(preview(request, source, service.settings), pa.table({}))


def preview(request: Request, source: BinaryIO, limits: Settings) -> dict[str, Any]:
    options = request.options
    with use_threads():
        dataset = read_dataset(source, options, limits)
        cells, warnings = dataset.cells, dataset.warnings
        if isinstance(dataset, Table):
            features = survey_features(dataset, options)
            columns, warnings = features.columns, warnings + features.warnings
        else:
            columns = _checked_columns(dataset, options.id_column)
    samples = map(_sample, cells.slice(0, SAMPLE_ROWS).columns)
    return {
        "method": request.method.name,
        "kind": options.kind,
        "n_rows": cells.num_rows,
        "n_columns": cells.num_columns,
        "columns": [column | {"sample": s} for column, s in zip(columns, samples, strict=True)],
        "warnings": [asdict(warning) for warning in warnings],
    }


def warm_up() -> None:
    """Load the libraries of the formats and encodings that the warm-up's jobs do not meet."""
    import worker.formats.columnar
    import worker.formats.workbook  # noqa: F401

    text = "Städte\n\nname;größe;tag\nA;1,5 €;31.01.2024\nB;2,5 €;01.02.2024\n"
    preview(load_request(None, None, None), io.BytesIO(text.encode("cp1252")), Settings())


def _checked_columns(
    dataset: Edges | Labelings | Matrix, id_column: str | None
) -> list[dict[str, Any]]:
    names = labels = dataset.cells.column_names
    if isinstance(dataset, Edges):
        labels = ["source", "target"] if "source" in names else names[:2]
    elif isinstance(dataset, Matrix):
        finite_square(dataset.values)
        labels = []
    return [
        {"name": name, "declared": False, "missing": cells.null_count}
        | {"type": "categorical" if name in labels else "numeric"}
        | ({"type": "ignore", "left_out": "id"} if name == id_column else {})
        for name, cells in zip(names, dataset.cells.columns, strict=True)
    ]


def _sample(cells: pa.ChunkedArray) -> list[str]:
    if is_opaque(cells.type):
        return []
    cells = cells.cast(pa.string()) if pa.types.is_temporal(cells.type) else cells
    words = dict.fromkeys(map(as_text, cells.drop_null().to_pylist()))
    return [word[:SAMPLE_CHARACTERS] for word in words][:SAMPLE_VALUES]
