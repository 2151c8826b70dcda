"""The labels that a predictor gives, and the one numbering of clusters."""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Floats, Integers


class Prediction(NamedTuple):
    """Each array has an entry for each row."""

    labels: Integers
    embedding: Floats
    confidence: Floats
    # A squared distance from the fitted data, on the predictor's own scale.
    outlier_scores: Floats


def size_ranks(labels: Integers, count: int = 0, sample_weight: Floats | None = None) -> Integers:
    """For each label, its number when the largest cluster is 0; ties go to the earliest row."""
    sizes = np.bincount(labels, sample_weight, count)
    first_rows = np.full(len(sizes), len(labels))
    np.minimum.at(first_rows, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((first_rows, -sizes))).astype(np.int32)


def largest_first(labels: Integers) -> Integers:
    return size_ranks(labels)[labels]
