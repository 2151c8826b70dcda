"""From typed cells to explained clusters: the whole `spectral` method on a table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clustering.explanation.reasons import explain
from clustering.labels import cluster_sizes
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
    result = cluster_table(features.table, options, rng, progress)
    progress("explaining", 0.9)
    reasons = explain(features.table, result.labels, result.confidence, rng)
    about = cluster_sizes(result.labels) | result.about | {"columns": features.columns}
    return replace(
        result, about=reasons.added_to(about, ids), warnings=features.warnings + result.warnings
    )
