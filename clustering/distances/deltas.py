"""Delta: the distances between the levels of one categorical column."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from clustering.arrays import Floats, Integers


def matching(count: int) -> Floats:
    return 1 - np.eye(count)


def total_variation(profiles: Floats) -> Floats:
    """Total variation between rows that each sum to 1 (Le and Ho 2005)."""
    return squareform(pdist(profiles, "cityblock")) / 2


def chi_squared(profiles: Floats, margins: Floats) -> Floats:
    """Gifi's chi-squared distance between rows that each sum to 1, as their `margins` do."""
    return squareform(pdist(profiles / np.sqrt(margins), "sqeuclidean"))


def frequency_delta(name: str, counts: Integers, n_columns: int) -> Floats:
    """A Delta that needs only the counts of the levels (van de Velden et al.)."""
    size, shares = len(counts), counts / counts.sum()
    apart = matching(size)
    if name == "eskin":
        return apart * 2 / size**2
    if name in ("iof", "of"):
        logs = np.log(counts if name == "iof" else shares)
        return apart * np.outer(logs, logs) / n_columns
    # With two levels, Lin's denominator is the logarithm of 1.
    if name == "lin" and size > 2:
        either = np.where(apart, shares[:, None] + shares, shares)
        return np.log(np.outer(shares, shares)) / (2 * np.log(either)) * apart - apart
    return apart


def with_unseen(delta: Floats, shares: Floats) -> Floats:
    """Add a last level for unseen values: as far from each level as the average row is."""
    average = delta @ shares
    return np.block([[delta, average[:, None]], [average, 0]])
