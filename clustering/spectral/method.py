"""The `spectral` method, for each kind of input."""

from dataclasses import replace

import numpy as np

from clustering.data.columns import read_features
from clustering.data.dataset import Matrix, Pairwise, Table
from clustering.distances.fit import describe_levels
from clustering.distances.precomputed import as_table, given_squares
from clustering.errors import OptionError
from clustering.explanation.reasons import explain
from clustering.graph.adjacency import given_graph
from clustering.graph.graph import Graph, normalised_cut
from clustering.labels import largest_first
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.result import Result
from clustering.spectral.diagnostics import diagnose
from clustering.spectral.networks.borders import moved_nodes
from clustering.spectral.networks.components import propose
from clustering.spectral.selection import select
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
    result = _on_graph(graph, options, rng, progress)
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


def _on_graph(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    size, asked = graph.n_nodes, options.n_clusters
    if isinstance(asked, int) and asked > size:
        raise OptionError(
            "too_many_clusters", f"n_clusters is {asked:,}, but the graph has only {size:,} nodes."
        )
    progress("eigensolve", 0.3)
    candidates = propose(graph, options, rng)
    chosen = select(candidates)
    # A cut of the strongest links alone would be undone by a lower cut of them all.
    if options.moves_borders and not chosen.partition.spectrum.graph.is_sparsified:
        progress("refining", 0.8)
        chosen = chosen.relabelled(moved_nodes(graph, chosen.labels, chosen.confidence))
    labels = largest_first(chosen.labels)
    summary, warnings = diagnose(chosen, candidates, labels, chosen.embedding, rng)
    whole = {"n_components": graph.n_components, "normalised_cut": normalised_cut(graph, labels)}
    # Unless its rows have unit length, its scale follows the weights' and may not fit in float32.
    unit = 1 if options.laplacian == "symmetric" else np.abs(chosen.embedding).max()
    return Result(
        summary=summary | whole,
        warnings=chosen.warnings + warnings,
        labels=labels,
        confidence=chosen.confidence,
        embedding=(chosen.embedding / unit).astype(np.float32),
    )
