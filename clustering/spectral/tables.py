"""Spectral clustering of the rows of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustering.data.table import FeatureTable, distinct_rows
from clustering.distances.metric import Metric
from clustering.errors import OptionError
from clustering.graph.graph import normalised_cut
from clustering.labels import size_ranks
from clustering.mixture.model import Mixture
from clustering.model.model import ConstantPredictor, SpectralModel, predict_in_blocks
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Notice, Progress, silent
from clustering.result import Result
from clustering.spectral.candidates import TableCandidate, propose
from clustering.spectral.diagnostics import diagnose, isolation
from clustering.spectral.kernels import build_kernels
from clustering.spectral.selection import select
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
        return _one_cluster(table, size)
    metric = metric or fit_spectral_metric(table, options, rng)
    progress("affinity", 0.3)
    kernels = build_kernels(rows, metric, options, rng)
    progress("kmeans", 0.5)
    candidates = propose(kernels, options, rng)
    chosen = select(candidates)

    # Training rows are labelled as new rows will be, so a model gives each its own label back.
    predictor, far_threshold = chosen.predictor()
    parts: tuple[NDArray[Any], ...] = predict_in_blocks(predictor, rows.table, progress)[:3]
    labels, embedding, confidence = (p[rows.index] if size < table.n_rows else p for p in parts)
    numbering = size_ranks(labels, embedding.shape[1])
    labels, graph = numbering[labels], chosen.partition.spectrum.graph

    log_odds = predictor.log_odds if isinstance(predictor, Mixture) else None
    caps = None if chosen.is_compact else isolation(chosen, rng)[np.argsort(numbering)]
    summary, warnings = diagnose(chosen, candidates, labels, embedding, rng, log_odds, caps)
    if summary["n_clusters"] < embedding.shape[1]:
        message = f"The distance tells only {summary['n_clusters']} groups of rows apart."
        warnings += (Notice("fewer_clusters", message),)
    summary["normalised_cut"] = normalised_cut(graph, chosen.partition.labels)
    return Result(
        summary=summary | {"choice": _describe(chosen, candidates)},
        warnings=warnings,
        labels=labels,
        confidence=confidence,
        embedding=embedding,
        model=SpectralModel.of(table, predictor, numbering, far_threshold),
    )


def _describe(chosen: TableCandidate, candidates: list[TableCandidate]) -> dict[str, Any]:
    name = chosen.kernel.name
    if chosen.mixture:
        text = f"Compact clusters: started from the {name}, and refined by a mixture model."
    elif chosen.is_compact:
        text = f"Compact clusters, from the {name}."
    else:
        text = f"Clusters that follow the shape of the data, from the {name}."
    rivals = [one.scores.cut for one in candidates if one.n_clusters == chosen.n_clusters]
    return {
        "summary": text,
        "compact": chosen.is_compact,
        "refined": chosen.mixture is not None,
        "candidates": [
            {
                "name": one.kernel.name,
                "n_clusters": one.n_clusters,
                "chosen": one is chosen,
                "eigengap": one.kernel.eigengap(one.n_clusters),
                "log_likelihood": one.mixture and one.mixture.log_likelihood,
            }
            for one in candidates
        ],
        "cuts": {"compact": rivals[0], "narrow": rivals[-1]} if len(rivals) > 1 else {},
    }


def _one_cluster(table: FeatureTable, n_distinct: int) -> Result:
    """There is nothing to divide, or the caller asked for no division."""
    model = SpectralModel.of(table, ConstantPredictor(), np.zeros(1, np.int32), 0.0)
    labels, embedding, confidence, _ = ConstantPredictor().predict(table)
    clusters = [{"label": 0, "size": table.n_rows, "stability": 1.0}]
    return Result(
        summary={"n_clusters": 1, "clusters": clusters},
        warnings=(Notice("no_structure", "All the rows are equal."),) if n_distinct == 1 else (),
        labels=labels,
        confidence=confidence,
        embedding=embedding,
        model=model,
    )
