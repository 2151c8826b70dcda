"""The graph that the eigensolve cuts."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Mask, Weights


@dataclass(frozen=True)
class Graph:
    # Between nodes, summed over the rows that they stand for.
    weights: Weights
    # How many rows each node stands for.
    sample_weight: Floats
    # How it was built, for display.
    summary: dict[str, Any] = field(default_factory=dict)
    # Weight per row that each node also spreads evenly over all rows (Amini et al. 2013).
    regularisation: float = 0.0
    # Whether its kernel is as wide as the data, so that later eigenvectors are mostly noise.
    is_wide: bool = False
    # Whether it is only the strongest links of a graph that the caller gave.
    is_sparsified: bool = False

    @property
    def n_nodes(self) -> int:
        return len(self.sample_weight)

    def subgraph(self, kept: Mask) -> Self:
        nodes = np.flatnonzero(kept)
        rows = self.weights[nodes]
        weights = rows[:, nodes] if sparse.issparse(rows) else rows.take(nodes, axis=1)
        return replace(self, weights=weights, sample_weight=self.sample_weight[nodes])
