"""The labels that a predictor gives, and the one numbering of clusters."""

from typing import Any, NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers


class Prediction(NamedTuple):
    """Each array has an entry for each row."""

    labels: Integers
    embedding: Floats
    confidence: Floats
    # A squared distance from the fitted data, on the predictor's own scale.
    outlier_scores: Floats


def size_ranks(labels: Integers, count: int = 0) -> Integers:
    """For each label, its number when the largest cluster is 0; ties go to the earliest row."""
    sizes = np.bincount(labels, minlength=count)
    first_rows = np.full(len(sizes), len(labels))
    np.minimum.at(first_rows, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((first_rows, -sizes))).astype(np.int32)


def largest_first(labels: Integers) -> Integers:
    return size_ranks(labels)[labels]


def cluster_sizes(labels: Integers) -> dict[str, Any]:
    """The `n_clusters` and `clusters` of a result, for labels numbered largest first."""
    sizes = np.bincount(labels).tolist()
    clusters = [{"label": label, "size": size} for label, size in enumerate(sizes)]
    return {"n_clusters": len(sizes), "clusters": clusters}
