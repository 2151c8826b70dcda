"""Narrow graphs, which follow clusters of any shape and part where the data thins out."""

import numpy as np

from clustering.arrays import Floats, Points
from clustering.distances.metric import Metric
from clustering.graph.gaussian import gaussian, neighbours, symmetric
from clustering.graph.graph import Graph
from clustering.graph.nystrom import NystromExtension

NEIGHBOURS = 15
# Each graph's name, the neighbour that sets its width, and how far the width follows each point's
# own neighbour rather than the median's. Thin strands need the first, uneven densities the last.
WIDTHS = (("narrow", 4, 0.0), ("medium", 7, 0.0), ("adaptive", 7, 0.5))
# Every point also holds this faintly to its neighbours at its own width, so none is cut off.
FAINT = 1e-3
# A point is sparse when its last neighbour is this many times the median's distance away.
SPARSE = 1.3
# A sparse point gives each neighbour up to this share of its degree, so that a few outliers close
# together are not taken for a cluster.
LEAK = 0.01


def local_graphs(
    metric: Metric, points: Points, sample_weight: Floats, only: str | None = None
) -> list[tuple[Graph, NystromExtension]]:
    """A graph for each of WIDTHS or `only` one, from one search for neighbours."""
    points = points.astype(float)
    near, squares = neighbours(metric, points, NEIGHBOURS)
    count = near.shape[1]
    distances = np.maximum(np.sqrt(squares), np.sqrt(squares.max()) * 1e-6 or 1)
    reach = distances[:, -1:]
    leaks = (
        LEAK * np.clip(reach / np.median(reach) - SPARSE, 0, 1) * gaussian(squares, reach, reach)
    )

    def graph(name: str, rank: int, adaptive: float) -> tuple[Graph, NystromExtension]:
        own = distances[:, :rank][:, -1:]
        widths = own[:, 0] ** adaptive * np.median(own) ** (1 - adaptive)
        affinities = gaussian(squares, widths[:, None], widths[near])
        affinities += FAINT * gaussian(squares, own, own)
        affinities += leaks * affinities.sum(axis=1, keepdims=True)
        about = {"graph": "neighbours", "n_neighbours": count, "bandwidth": name}
        weights = symmetric(near, affinities, sample_weight)
        return Graph(weights, sample_weight, about), NystromExtension(
            points, sample_weight, widths, count
        )

    return [graph(*width) for width in WIDTHS if only in (None, width[0])]
