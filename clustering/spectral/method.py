"""The `spectral` method, for each kind of input."""

from dataclasses import replace

import numpy as np

from clustering.data.columns import read_features
from clustering.data.dataset import Matrix, Pairwise, Table
from clustering.distances.fit import describe_levels
from clustering.distances.precomputed import as_table, given_squares
from clustering.explanation.reasons import explain
from clustering.graph.adjacency import given_graph
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.result import Result
from clustering.spectral.graphs import cluster_graph
from clustering.spectral.tables import cluster_table
from clustering.spectral.weight_search import fit_spectral_metric


def spectral(
    dataset: Pairwise, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    if isinstance(dataset, Table):
        return _on_table(dataset, options, rng, progress)
    progress("checking", 0.15)
    if isinstance(dataset, Matrix) and dataset.is_metric:
        squares = given_squares(dataset, options)
        table, metric = as_table(squares.matrix)
        result = cluster_table(table, options, rng, progress, metric)
        return replace(result, warnings=squares.warnings + result.warnings, model=None)
    graph, warnings = given_graph(dataset, options)
    result = cluster_graph(graph, options, rng, progress)
    return replace(result, warnings=warnings + result.warnings)


def _on_table(
    dataset: Table, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    """The result's summary gains how each column was read, and what sets each cluster apart."""
    features = read_features(dataset, options)
    table = features.table
    progress("distances", 0.2)
    metric = fit_spectral_metric(table, options, rng) if table.columns else None
    result = cluster_table(table, options, rng, progress, metric)
    progress("explaining", 0.9)
    assert result.labels is not None
    reasons = explain(table, result.labels, result.confidence)
    learnt = describe_levels(metric, table.fields) if metric else {}
    summary = result.summary | {
        "columns": [column | learnt.get(column["name"], {}) for column in features.columns],
        "distance": {"name": options.distance} | (metric.resolved_params() if metric else {}),
    }
    assert result.model
    names = tuple(dataset.cells.column_names)
    return replace(
        result,
        model=replace(result.model, input_columns=names, id_column=options.id_column),
        summary=reasons.added_to(summary, dataset.ids),
        warnings=features.warnings + result.warnings,
    )
