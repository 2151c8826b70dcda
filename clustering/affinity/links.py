"""How any row, old or new, attaches to the nodes of a graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Points, Weights
from clustering.distances.metric import Metric
from clustering.parallel import cached_blocks


@dataclass(frozen=True)
class Links:
    """A row's affinity to node j is masses[j] exp(-d^2 / (s widths[j])).

    The row's own width s is that of its nearest node.
    """

    nodes: Points
    masses: Floats
    widths: Floats
    # Only this many nearest nodes are linked; None links all.
    count: int | None

    def shares(self, metric: Metric, rows: Points) -> Weights:
        """Each row's affinities to the nodes, scaled to sum to 1."""
        if self.count is None:
            squares = metric.squared(rows, self.nodes)
            own = self.widths[squares.argmin(axis=1)]
            return _normalised(squares / self.widths, own, self.masses)
        near, squares = metric.nearest(rows, self.nodes, self.count)
        values = _normalised(
            squares / self.widths[near], self.widths[near[:, 0]], self.masses[near]
        )
        starts = np.arange(0, near.size + 1, self.count)
        return sparse.csr_array(
            (values.ravel(), near.ravel(), starts), (len(rows), len(self.nodes))
        )

    def average(self, metric: Metric, rows: Points, values: Floats) -> Floats:
        """Carry values on the nodes over to rows (the Nystrom extension)."""
        pieces = cached_blocks(len(rows), self.count or len(self.nodes))
        return np.concatenate([self.shares(metric, rows[piece]) @ values for piece in pieces])


def _normalised(exponents: Floats, own_widths: Floats, masses: Floats) -> Floats:
    # Measuring from the nearest node keeps a far row's affinities from all underflowing.
    shifted = exponents.min(axis=1, keepdims=True) - exponents
    affinities = np.exp(shifted / own_widths[:, None]) * masses
    return affinities / affinities.sum(axis=1, keepdims=True)
