"""Spectral clustering of the rows of a table."""

import numpy as np

from clustering.data.distinct import DistinctRows, distinct_rows
from clustering.data.table import FeatureTable
from clustering.distances.metric import Metric
from clustering.errors import OptionError
from clustering.graph.build import row_graph
from clustering.graph.graph import Graph
from clustering.graph.laplacian import smallest_eigenpairs
from clustering.graph.objectives import normalised_cut
from clustering.graph.partition import Partition, cut
from clustering.labels import size_ranks
from clustering.model.model import SpectralModel
from clustering.model.predictors import ConstantPredictor, predict_in_blocks
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Notice, Progress, silent
from clustering.result import Result
from clustering.spectral.choice import Choice, graph_choice
from clustering.spectral.default import choose
from clustering.spectral.evidence import Evidence, eigengaps, pairs_needed
from clustering.spectral.result import assess
from clustering.spectral.weight_search import fit_spectral_metric


def cluster_table(
    table: FeatureTable,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
    metric: Metric | None = None,
) -> Result:
    """Fit on a sample at most, then pass once over the rows. Linear in time and memory.

    Without a `metric`, the one that the options name is fitted.
    """
    progress("distances", 0.2)
    rows = distinct_rows(table)
    size, wanted = rows.table.n_rows, options.n_clusters
    if isinstance(wanted, int) and wanted > size:
        raise OptionError(
            "too_many_clusters",
            f"n_clusters is {wanted}, but the input has only {size} distinct rows.",
        )
    if size == 1 or wanted == 1:
        return one_cluster(table, size)
    metric = metric or fit_spectral_metric(table, options, rng)
    progress("affinity", 0.3)
    choice = _fit(rows, metric, options, rng, progress)

    # Training rows are labelled as new rows will be, so a model gives each its own label back.
    labels, embedding, confidence, _ = predict_in_blocks(choice.predictor, rows.table, progress)
    if size < table.n_rows:
        labels, embedding, confidence = (
            part[rows.index] for part in (labels, embedding, confidence)
        )
    graph, spectrum = choice.partition.graph, choice.partition.spectrum
    numbering = size_ranks(labels, embedding.shape[1])
    labels = numbering[labels]
    stabilities = choice.stability(embedding, labels, numbering, rng)
    about, warnings = assess(labels, stabilities, choice.evidence, choice.structured)
    if about["n_clusters"] < embedding.shape[1]:
        message = f"The distance tells only {about['n_clusters']} groups of rows apart."
        warnings += (Notice("fewer_clusters", message),)
    about |= spectrum.about | {
        "normalised_cut": normalised_cut(graph, choice.partition.labels),
        "affinity": graph.about,
    }
    if choice.about:
        about["choice"] = choice.about
    model = SpectralModel.of(table, choice.predictor, numbering, choice.reach)
    return Result(
        summary=about,
        warnings=warnings + spectrum.warnings,
        labels=labels,
        confidence=confidence,
        embedding=embedding,
        model=model,
    )


def _fit(
    rows: DistinctRows,
    metric: Metric,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Choice:
    if options.bandwidth == "auto" and options.graph in ("auto", "landmarks"):
        return choose(rows, metric, options, rng, progress)
    built = row_graph(rows, metric, options, rng)
    if isinstance(options.n_clusters, int) and options.n_clusters > len(built.graph.sample_weight):
        raise OptionError("too_many_clusters", "n_clusters is more than n_landmarks.")
    parts, evidence = partition(built.graph, options, rng, progress)
    return graph_choice(metric, built.links, parts, evidence, options.laplacian)


def one_cluster(table: FeatureTable, n_distinct: int) -> Result:
    """There is nothing to divide, or the caller asked for no division."""
    model = SpectralModel.of(table, ConstantPredictor(), np.zeros(1, np.int32), 0.0)
    labels, embedding, confidence, _ = ConstantPredictor().predict(table)
    about = {"n_clusters": 1, "clusters": [{"label": 0, "size": table.n_rows, "stability": 1.0}]}
    warnings = (Notice("no_structure", "All the rows are equal."),) if n_distinct == 1 else ()
    return Result(
        summary=about,
        warnings=warnings,
        labels=labels,
        confidence=confidence,
        embedding=embedding,
        model=model,
    )


def partition(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> tuple[Partition, Evidence]:
    progress("eigensolve", 0.45)
    wanted = pairs_needed(options.n_clusters, graph.n_nodes)
    spectrum = smallest_eigenpairs(graph, wanted, options.laplacian, rng)
    evidence = eigengaps(spectrum.eigenvalues, normalised=options.laplacian != "unnormalised")
    count = options.n_clusters if isinstance(options.n_clusters, int) else evidence.best
    progress("kmeans", 0.55)
    return cut(graph, spectrum, count, rng, options.laplacian, options.assign), evidence
