"""Runs a fit or a prediction from its input to its output, for workers, the API and the command
line alike.
"""

import time
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from clustering.data.build import as_dataset
from clustering.data.raw import RawTable
from clustering.methods import Request, run
from clustering.model.file import MODEL, encode_model
from clustering.model.model import SpectralModel, predict_rows
from clustering.parallel import Threads, use_threads
from clustering.reporting import Progress, silent
from worker.formats.read import read_new_rows, read_table
from worker.limits import check_clusters, check_memory
from worker.output import Output
from worker.settings import Settings


class Stopwatch:
    """A progress callback that times the stages on their way to another."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._starts: dict[str, float] = {}

    def __call__(self, stage: str, done: float) -> None:
        self._starts.setdefault(stage, time.perf_counter())
        self._progress(stage, done)

    def timings(self) -> dict[str, float]:
        marks = [*self._starts.values(), time.perf_counter()]
        spans = dict(zip(self._starts, np.diff(marks).tolist(), strict=True))
        return {name: round(s, 4) for name, s in (spans | {"total": marks[-1] - marks[0]}).items()}


def execute(
    request: Request,
    source: BinaryIO,
    progress: Progress,
    limits: Settings,
    threads: Threads = None,
) -> Output:
    """The output's summary is the whole result document. Raises InputError for bad input."""
    options, watch = request.options, Stopwatch(progress)
    check_clusters(request, limits)
    with use_threads(threads):
        watch("reading", 0.0)
        raw = read_table(source, options, limits)
        check_memory(request, raw.cells.shape, raw.cells.get_total_buffer_size(), limits)
        dataset = as_dataset(raw, options, limits.max_levels)
        result = run(dataset, options, watch)
    rows = _made(label=result.labels, confidence=result.confidence, agreement=result.agreement)
    return Output(
        summary=result.summary | {"timings": watch.timings()},
        rows=pa.table({"id": dataset.ids} | rows),
        warnings=result.warnings,
        arrays=_made(embedding=result.embedding, matrix=result.matrix),
        documents={MODEL: encode_model(result.model)} if result.model else {},
    )


def _made(**arrays: Any) -> dict[str, Any]:
    return {name: array for name, array in arrays.items() if array is not None}


def predict(model: SpectralModel, source: BinaryIO, progress: Progress, limits: Settings) -> Output:
    progress("reading", 0.0)
    return label_rows(model, read_batch(model, source, limits), progress)


def read_batch(model: SpectralModel, source: BinaryIO, limits: Settings) -> RawTable:
    return read_new_rows(source, model.fields, limits, model.id_column, model.input_columns)


def label_rows(model: SpectralModel, raw: RawTable, progress: Progress = silent) -> Output:
    prediction = predict_rows(model, raw.cells, progress)
    id_column = model.id_column if model.id_column in raw.cells.column_names else None
    sizes = np.bincount(prediction.labels, minlength=model.n_clusters).tolist()
    warnings = raw.warnings + prediction.warnings
    summary = {
        "n_rows": raw.cells.num_rows,
        "n_clusters": model.n_clusters,
        "clusters": [{"label": label, "size": size} for label, size in enumerate(sizes)],
        "flagged": {name: int(np.count_nonzero(rows)) for name, rows in prediction.flags.items()},
        "warnings": [asdict(warning) for warning in warnings],
    }
    rows = {
        "id": raw.ids(id_column),
        "label": prediction.labels,
        "confidence": prediction.confidence,
    }
    return Output(summary, pa.table(rows | prediction.flags), warnings)
