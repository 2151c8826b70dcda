"""How any row, old or new, attaches to the nodes of a graph."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from clustering.arrays import Floats, Integers, Points, Weights
from clustering.distances.metric import Metric
from clustering.graph.graph import Graph
from clustering.parallel import cached_blocks

# A row this close to a node, in squared widths, is that node.
SAME = 1e-9
# An eigenvector that a step all but erases cannot be restored from its average.
LEAST_SHRINKAGE = 1e-4
# No link is weaker than exp(-this) of a row's strongest, since subnormal numbers are slow.
LARGEST_EXPONENT = 60


@dataclass(frozen=True)
class NystromExtension:
    """A row's affinity to node j is masses[j] exp(-d^2 / (s widths[j])).

    The row's own width s is that of its nearest node. Affinities are worked out as shares of the
    row's strongest, so that those of a far row do not all underflow.
    """

    nodes: Points
    sample_weight: Floats
    widths: Floats
    # Only this many nearest nodes are linked; None links all.
    count: int | None
    # The graph's teleport, which a row that links to all the nodes takes as well.
    regularisation: float = 0.0

    def shares(self, near: Integers, squares: Floats) -> Weights:
        """Rows' affinities to their nearest nodes, scaled to sum to 1, as a sparse matrix."""
        # With a line for each rank rather than each row, the sums below run along memory.
        ranked = np.ascontiguousarray(near.T)
        widths = self.widths[ranked]
        exponents = squares.T / widths / widths[0]
        shares = _decayed(exponents.min(axis=0) - exponents, exponents.dtype)
        shares *= self.sample_weight[ranked].astype(shares.dtype)
        shares /= shares.sum(axis=0)
        return by_rows(near, shares.T, len(self.nodes))

    def extend(
        self, metric: Metric, rows: Points, vectors: Floats, gains: Floats
    ) -> tuple[Floats, Floats]:
        """Eigenvectors at rows (Nystrom), and each row's squared distance to its nearest node.

        Averaging over a row's links shrinks each eigenvector, which `gains` undoes.
        """
        rows = rows.astype(self.nodes.dtype, copy=False)
        if self.count:
            near, squares = metric.nearest(rows, self.nodes, self.count)
            averages, nearest, least = (
                self.shares(near, squares) @ vectors,
                near[:, 0],
                squares[:, 0],
            )
        else:
            averages, nearest, least = self._average_all(metric, rows, vectors)
        averages *= gains
        same = np.flatnonzero(least <= SAME * self.widths[nearest] ** 2)
        # Under Gower's distance, a node with gaps is 0 from every row that shares its few cells.
        same = same[(np.isnan(rows[same]) == np.isnan(self.nodes[nearest[same]])).all(axis=1)]
        averages[same] = vectors[nearest[same]]
        return averages, least

    def _average_all(self, metric: Metric, rows: Points, vectors: Floats) -> tuple[Floats, ...]:
        """The averages over all the nodes, each row's nearest node, and its squared distance."""
        measure = metric.towards(self.nodes)
        # One product then gives each row's weighted sums and, in the last column, its degree.
        weighted = np.column_stack(
            [vectors * self.sample_weight[:, None], self.sample_weight]
        ).astype(np.float32)

        def add_up(piece: slice) -> tuple[Floats, ...]:
            squares = measure(rows[piece])
            nearest = squares.argmin(axis=1)
            least = squares[np.arange(len(squares)), nearest]
            inverses = (1 / self.widths).astype(squares.dtype)
            squares *= inverses
            offsets = squares.min(axis=1)
            squares -= offsets[:, None]
            squares *= -inverses[nearest, None]
            sums = _decayed(squares, np.float32) @ weighted
            return sums, offsets * inverses[nearest], nearest, least

        parts = map(add_up, cached_blocks(len(rows), len(self.nodes)))
        sums, offsets, nearest, least = map(np.concatenate, zip(*parts, strict=True))
        sums = sums.astype(float)
        if self.regularisation:
            sums *= np.exp(-offsets)[:, None]
            sums += (
                self.regularisation / self.sample_weight.sum() * weighted.sum(axis=0, dtype=float)
            )
        return sums[:, :-1] / sums[:, -1:], nearest, least


def inverse_eigenvalues(graph: Graph, vectors: Floats) -> Floats:
    """For each eigenvector, 1 over the factor by which one step of a random walk shrinks it."""
    weights = graph.weights
    stepped = np.einsum("ij,ij->j", vectors, weights @ vectors.astype(weights.dtype))
    stepped = (
        stepped
        + graph.regularisation * (graph.sample_weight @ vectors) ** 2 / graph.sample_weight.sum()
    )
    degrees = weights.sum(axis=1) + graph.regularisation * graph.sample_weight
    shrinkage = stepped / np.maximum(degrees @ vectors**2, 1e-300)
    return 1 / np.maximum(shrinkage, LEAST_SHRINKAGE)


def by_rows(near: Integers, values: Floats, width: int) -> Weights:
    """The sparse matrix with `values` in the columns `near` of each row."""
    starts = np.arange(0, near.size + 1, near.shape[1])
    return sparse.csr_array((values.ravel(), near.ravel(), starts), (len(near), width))


def _decayed(exponents: Floats, dtype: DTypeLike) -> Floats:
    """exp(exponents), for exponents of 0 or less, which it overwrites."""
    return np.exp(np.maximum(exponents, -LARGEST_EXPONENT, out=exponents), dtype=dtype)
