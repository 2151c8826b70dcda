"""The Nystrom extension: a graph's eigenvectors at rows that are not its nodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from clustering.arrays import Floats, Integers, Points, Weights
from clustering.distances.metric import Metric
from clustering.graph.graph import Graph
from clustering.linalg.euclidean import by_rows
from clustering.parallel import cached_blocks

# A row this close to a node, in squared widths, is taken to be that node.
SAME_NODE = 1e-9
# Dividing by a smaller eigenvalue would only amplify noise.
LEAST_EIGENVALUE = 1e-4
# Relative to a row's strongest. Weaker affinities would be subnormal numbers, which are slow.
LEAST_LOG_AFFINITY = -60.0


@dataclass(frozen=True)
class NystromExtension:
    """A row's affinity to node j is sample_weight[j] exp(-d^2 / (s widths[j])).

    The row's own width s is that of its nearest node. Affinities are worked out as shares of the
    row's strongest, so that those of a far row do not all underflow.
    """

    nodes: Points
    sample_weight: Floats
    widths: Floats
    # Only this many nearest nodes are linked; None links all.
    n_neighbours: int | None
    # The graph's own, which also applies to a row that links to all the nodes.
    regularisation: float = 0.0
    same_node: float = SAME_NODE
    least_log_affinity: float = LEAST_LOG_AFFINITY

    def shares(self, near: Integers, squares: Floats) -> Weights:
        """Rows' affinities to their nearest nodes, scaled to sum to 1, as a sparse matrix."""
        # With a line for each rank rather than each row, the sums below run along memory.
        ranked = np.ascontiguousarray(near.T)
        widths = self.widths[ranked]
        exponents = squares.T / widths / widths[0]
        shares = self._exp(exponents.min(axis=0) - exponents, exponents.dtype)
        shares *= self.sample_weight[ranked].astype(shares.dtype)
        shares /= shares.sum(axis=0)
        return by_rows(near, shares.T, len(self.nodes))

    def extend(
        self, metric: Metric, rows: Points, vectors: Floats, inverse_eigenvalues: Floats
    ) -> tuple[Floats, Floats]:
        """The eigenvectors at `rows`, and each row's squared distance to its nearest node.

        Averaging over a row's links multiplies each eigenvector by its eigenvalue.
        """
        rows = rows.astype(self.nodes.dtype, copy=False)
        if self.n_neighbours:
            near, squares = metric.nearest(rows, self.nodes, self.n_neighbours)
            averages = self.shares(near, squares) @ vectors
            nearest, least = near[:, 0], squares[:, 0]
        else:
            averages, nearest, least = self._average_all(metric, rows, vectors)
        averages *= inverse_eigenvalues
        same = np.flatnonzero(least <= self.same_node * self.widths[nearest] ** 2)
        # Under Gower's distance, an incomplete node is 0 from every row that matches its few cells.
        same = same[(np.isnan(rows[same]) == np.isnan(self.nodes[nearest[same]])).all(axis=1)]
        averages[same] = vectors[nearest[same]]
        return averages, least

    def _average_all(
        self, metric: Metric, rows: Points, vectors: Floats
    ) -> tuple[Floats, Integers, Floats]:
        """The averages over all the nodes, each row's nearest node, and its squared distance."""
        measure = metric.towards(self.nodes)
        # One product then gives each row's weighted sums and, in the last column, its degree.
        weights = self.sample_weight
        weighted = np.column_stack([vectors * weights[:, None], weights]).astype(np.float32)

        def add_up(block: slice) -> tuple[Floats, Floats, Integers, Floats]:
            squares = measure(rows[block])
            nearest = squares.argmin(axis=1)
            least = squares[np.arange(len(squares)), nearest]
            inverses = (1 / self.widths).astype(squares.dtype)
            squares *= inverses
            offsets = squares.min(axis=1)
            squares -= offsets[:, None]
            squares *= -inverses[nearest, None]
            sums = self._exp(squares, np.float32) @ weighted
            return sums, offsets * inverses[nearest], nearest, least

        parts = map(add_up, cached_blocks(len(rows), len(self.nodes)))
        sums, offsets, nearest, least = map(np.concatenate, zip(*parts, strict=True))
        sums = sums.astype(float)
        if self.regularisation:
            sums *= np.exp(-offsets)[:, None]
            sums += self.regularisation / weights.sum() * weighted.sum(axis=0, dtype=float)
        return sums[:, :-1] / sums[:, -1:], nearest, least

    def _exp(self, exponents: Floats, dtype: DTypeLike) -> Floats:
        """Of exponents that are 0 or less, which it overwrites."""
        return np.exp(np.maximum(exponents, self.least_log_affinity, out=exponents), dtype=dtype)


def inverse_eigenvalues(graph: Graph, vectors: Floats) -> Floats:
    """For each eigenvector, 1 over its Rayleigh quotient under the graph's random walk."""
    weights, sample_weight = graph.weights, graph.sample_weight
    stepped = np.einsum("ij,ij->j", vectors, weights @ vectors.astype(weights.dtype))
    stepped = stepped + graph.regularisation * (sample_weight @ vectors) ** 2 / sample_weight.sum()
    degrees = weights.sum(axis=1) + graph.regularisation * sample_weight
    eigenvalues = stepped / np.maximum(degrees @ vectors**2, 1e-300)
    return 1 / np.maximum(eigenvalues, LEAST_EIGENVALUE)
