"""A sample drawn cluster by cluster, so that a tiny cluster is seen as well as a large one."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers

# Not a seed that people pick, lest the draws repeat those that made their test data.
SEED = 0x5A3B1E


@dataclass(frozen=True)
class Sample:
    # Positions in the table, grouped by cluster.
    rows: Integers
    labels: Integers
    # For each cluster, its rows in the table and its rows in the sample.
    sizes: Integers
    counts: Integers

    @property
    def weights(self) -> Floats:
        """How many of its cluster's rows a sampled row stands for, by cluster."""
        return self.sizes / np.maximum(self.counts, 1)

    @property
    def groups(self) -> list[slice]:
        ends = np.cumsum(self.counts).tolist()
        return list(map(slice, [0, *ends], ends))


def sample_clusters(labels: Integers, sizes: Integers, quotas: Floats | float) -> Sample:
    """About `quotas` rows of each cluster, and all the rows of one that has no more."""
    draws = np.random.default_rng(SEED).random(len(labels), np.float32)
    rates = (quotas / np.maximum(sizes, 1)).astype(np.float32)
    rows = np.flatnonzero(draws < rates.take(labels))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return Sample(rows, labels[rows], sizes, np.bincount(labels[rows], minlength=len(sizes)))
