"""Spectral clustering of the rows of a table."""

from dataclasses import replace

import numpy as np

from clustering.affinity.build import row_graph
from clustering.distances.fit import fit_metric
from clustering.distances.metric import Metric
from clustering.errors import InputError, OptionError
from clustering.labels import size_ranks
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress, silent
from clustering.spectral.model import Placement, SpectralModel
from clustering.spectral.partition import partition
from clustering.spectral.result import SpectralResult
from clustering.table.columns import Table
from clustering.table.distinct import distinct_rows


def cluster_table(
    table: Table,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
    metric: Metric | None = None,
) -> SpectralResult:
    progress("distances", 0.2)
    distinct = distinct_rows(table)
    size = distinct.table.n_rows
    if isinstance(options.n_clusters, int) and options.n_clusters > size:
        raise OptionError(
            "too_many_clusters",
            f"n_clusters is {options.n_clusters}, but the table has only {size} distinct rows.",
        )
    if size == 1:
        raise InputError("too_few_rows", "The table has only 1 distinct row.")
    metric = metric or fit_metric(table, options, rng)
    progress("affinity", 0.3)
    built = row_graph(distinct, metric, options, rng)
    graph, links, exact = built.graph, built.links, built.exact
    cut = partition(graph, options, rng, progress)
    count = cut.embedding.shape[1]
    vectors = cut.spectrum.vectors[:, :count]
    model = SpectralModel(table.fields, metric, links, vectors, options.laplacian, cut.assignment)
    placed = (
        Placement(cut.labels, cut.embedding, cut.confidence, np.zeros(size, bool))
        if exact
        else model.place(distinct.table, progress)
    )
    labels = placed.labels[distinct.index]
    ranks = size_ranks(labels, count)
    model = replace(model, assignment=replace(cut.assignment, labels=ranks[cut.assignment.labels]))
    about = {"affinity": graph.about, "eigenvalues": cut.spectrum.eigenvalues.tolist()}
    return SpectralResult(
        ranks[labels],
        placed.embedding[distinct.index],
        placed.confidence[distinct.index],
        about,
        (),
        model,
    )
