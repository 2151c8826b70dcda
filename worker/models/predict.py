"""From a file of new rows to their labels. The API, workers and the command line share this."""

from dataclasses import asdict
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.model.prediction import predict_rows
from clustering.reporting import Progress, silent
from worker.formats.read import read_new_rows
from worker.models.codec import SavedModel
from worker.output import Output
from worker.settings import Settings


def predict(saved: SavedModel, source: BinaryIO, progress: Progress, limits: Settings) -> Output:
    progress("reading", 0.0)
    return label_rows(saved, read_batch(saved, source, limits), progress)


def read_batch(saved: SavedModel, source: BinaryIO, limits: Settings) -> RawTable:
    return read_new_rows(source, saved.model.fields, limits, saved.id_column, saved.names)


def label_rows(saved: SavedModel, raw: RawTable, progress: Progress = silent) -> Output:
    prediction = predict_rows(saved.model, raw.cells, progress)
    id_column = saved.id_column if saved.id_column in raw.cells.column_names else None
    sizes = np.bincount(prediction.labels, minlength=saved.n_clusters).tolist()
    warnings = raw.warnings + prediction.warnings
    summary = {
        "n_rows": raw.cells.num_rows,
        "n_clusters": saved.n_clusters,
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
