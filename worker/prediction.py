"""From a file of new rows to their labels. The API, workers and the command line share this."""

from dataclasses import asdict
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.model.model import SpectralModel, predict_rows
from clustering.reporting import Progress, silent
from worker.formats.read import read_new_rows
from worker.output import Output
from worker.settings import Settings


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
