"""How any row, old or new, attaches to the nodes of a graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers, Points, Weights
from clustering.distances.metric import Metric
from clustering.parallel import cached_blocks

# A row this close to a node, in squared widths, is that node.
SAME = 1e-9
# An eigenvector that a step all but erases cannot be restored from its average.
LEAST_SHRINKAGE = 1e-4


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
    # The graph's teleport, which a row that links to all the nodes takes as well.
    teleport: float = 0.0

    def shares(self, near: Integers, squares: Floats) -> Weights:
        """Rows' affinities to their nearest nodes, scaled to sum to 1, as a sparse matrix."""
        # With a line for each rank rather than each row, the sums below run along memory.
        ranked = np.ascontiguousarray(near.T)
        widths = self.widths[ranked]
        shares = _normalised(squares.T / widths / widths[0], self.masses[ranked])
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
            pieces = cached_blocks(len(rows), len(self.nodes))
            parts = [self._average_all(metric, rows[piece], vectors) for piece in pieces]
            averages, nearest, least = map(np.concatenate, zip(*parts, strict=True))
        averages *= gains
        same = np.flatnonzero(least <= SAME * self.widths[nearest] ** 2)
        # Under Gower's distance, a node with gaps is 0 from every row that shares its few cells.
        same = same[(np.isnan(rows[same]) == np.isnan(self.nodes[nearest[same]])).all(axis=1)]
        averages[same] = vectors[nearest[same]]
        return averages, least

    def _average_all(self, metric: Metric, rows: Points, vectors: Floats) -> tuple[Floats, ...]:
        squares = metric.squared(rows, self.nodes)
        nearest = squares.argmin(axis=1)
        least = squares[np.arange(len(rows)), nearest]
        squares /= self.widths.astype(squares.dtype)
        squares /= self.widths[nearest, None].astype(squares.dtype)
        strongest = np.exp(-squares[np.arange(len(rows)), nearest]) * self.masses[nearest]
        shares = _normalised(squares.T, self.masses[:, None]).T
        averages = shares @ vectors
        if self.teleport:
            degrees = strongest / shares[np.arange(len(rows)), nearest]
            spread = (self.teleport / (degrees + self.teleport))[:, None]
            averages += spread * (self.masses @ vectors / self.masses.sum() - averages)
        return averages, nearest, least


def gains_of(graph: Graph, vectors: Floats) -> Floats:
    """For each eigenvector, 1 over the factor by which one step of a random walk shrinks it."""
    weights = graph.weights
    stepped = np.einsum("ij,ij->j", vectors, weights @ vectors.astype(weights.dtype))
    stepped = stepped + graph.teleport * (graph.masses @ vectors) ** 2 / graph.masses.sum()
    degrees = weights.sum(axis=1) + graph.teleport * graph.masses
    shrinkage = stepped / np.maximum(degrees @ vectors**2, 1e-300)
    return 1 / np.maximum(shrinkage, LEAST_SHRINKAGE)


def by_rows(near: Integers, values: Floats, width: int) -> Weights:
    """The sparse matrix with `values` in the columns `near` of each row."""
    starts = np.arange(0, near.size + 1, near.shape[1])
    return sparse.csr_array((values.ravel(), near.ravel(), starts), (len(near), width))


def _normalised(exponents: Floats, masses: Floats) -> Floats:
    """masses exp(-exponents) in place, with each column scaled to sum to 1."""
    # Measuring from the nearest node keeps a far row's affinities from all underflowing.
    np.subtract(exponents.min(axis=0), exponents, out=exponents)
    affinities = np.exp(np.maximum(exponents, -60, out=exponents), out=exponents)
    affinities *= masses.astype(affinities.dtype)
    affinities /= affinities.sum(axis=0)
    return affinities
