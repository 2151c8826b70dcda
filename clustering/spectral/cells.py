"""From typed cells to explained clusters: the whole `spectral` method on a table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clustering.distances.findings import describe_levels
from clustering.distances.fit import fit_metric
from clustering.explanation.reasons import explain
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress, silent
from clustering.spectral.result import SpectralResult
from clustering.spectral.tables import cluster_table
from clustering.table.features import read_features


def cluster_cells(
    cells: pa.Table,
    ids: pa.ChunkedArray,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> SpectralResult:
    """The result's `about` gains how each column was read, and what sets each cluster apart."""
    features = read_features(cells, options)
    table = features.table
    progress("distances", 0.2)
    metric = fit_metric(table, options, rng) if table.columns else None
    result = cluster_table(table, options, rng, progress, metric)
    progress("explaining", 0.9)
    reasons = explain(table, result.labels, result.confidence)
    learnt = describe_levels(metric, table.fields) if metric else {}
    about = result.about | {
        "columns": [column | learnt.get(column["name"], {}) for column in features.columns],
        "distance": {"name": options.distance} | (metric.settled() if metric else {}),
    }
    return replace(
        result, about=reasons.added_to(about, ids), warnings=features.warnings + result.warnings
    )
