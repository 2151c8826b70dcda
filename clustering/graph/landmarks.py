"""A small graph of landmarks that stands for many rows (Huang, Wang, Wu, Lai and Kwoh 2020)."""

import numpy as np

from clustering.arrays import Points
from clustering.graph.graph import Graph
from clustering.graph.nystrom import NystromExtension
from clustering.graph.sample import RowGraph, Sample

LINKS_PER_ROW = 5
# Enough for a landmark to be drawn out to a small, far cluster that none started in.
LLOYD_STEPS = 2
# Landmarks are linked only through rows, so each needs a few.
LEAST_PER_LANDMARK, PLENTY_PER_LANDMARK = 5, 20
# A landmark with less than this share of the usual rows stands on outliers, and is dropped.
LEAST_SHARE = 0.2
# So does one with fewer rows than this that keeps this share of its weight to itself: it would pass
# for a cluster. They are at most this share of the landmarks.
STRANDED_ROWS, STRANDED_SHARE, MOST_STRANDED = 8, 0.9, 0.05
# The kernel's squared width, in mean squared distances from a landmark to its rows.
SQUARED_WIDTH = 2.0


def landmark_graph(sample: Sample, count: int, rng: np.random.Generator) -> RowGraph:
    """Two landmarks are linked by the rows that are near both."""
    n_rows = len(sample.points)
    count = min(count, max(n_rows // LEAST_PER_LANDMARK, min(n_rows, 50)))
    landmarks = _landmarks(sample, count, rng)
    built = _linked(sample, landmarks)
    weights = built.graph.weights
    sizes = np.bincount(built.nodes, sample.sample_weight, len(landmarks))
    stranded = (weights.diagonal() > STRANDED_SHARE * weights.sum(axis=1)) & (sizes < STRANDED_ROWS)
    # If many stand alone, the rows are just all far apart.
    return _linked(sample, landmarks[~stranded]) if 0 < stranded.mean() < MOST_STRANDED else built


def _linked(sample: Sample, landmarks: Points) -> RowGraph:
    metric, points, sample_weight = sample.metric, sample.points, sample.sample_weight
    near, squares = metric.nearest(points, landmarks, min(LINKS_PER_ROW, len(landmarks)))
    # A landmark with few rows has an unsteady radius, so each also counts its rows' next landmark.
    reach = squares[:, :2].mean(axis=1)
    typical = np.median(reach) or 1.0
    sums, sizes = (np.bincount(near[:, 0], w, len(landmarks)) for w in (squares[:, 0], None))
    widths = np.sqrt(SQUARED_WIDTH * (sums + typical) / (sizes + 1))
    extension = NystromExtension(landmarks, np.ones(len(landmarks)), widths, near.shape[1])
    shares = extension.shares(near, squares)
    weights = (shares.T @ (shares * sample_weight[:, None]).tocsr()).tocsr()
    summary = {"graph": "landmarks", "n_landmarks": len(landmarks), "bandwidth": "adaptive"}
    graph = Graph(weights, np.maximum(shares.T @ sample_weight, 1e-9), summary)
    return RowGraph(sample, graph, extension, near[:, 0])


def _landmarks(sample: Sample, count: int, rng: np.random.Generator) -> Points:
    metric, points, sample_weight = sample.metric, sample.points, sample.sample_weight
    landmarks = points[rng.choice(len(points), count, replace=False)]
    # Where rows are plentiful, each step takes its own share of them.
    stride = LLOYD_STEPS if len(points) >= PLENTY_PER_LANDMARK * count else 1
    for step in range(LLOYD_STEPS):
        some, weights = (part[step % stride :: stride] for part in (points, sample_weight))
        nearest = metric.nearest(some, landmarks, 1)[0][:, 0]
        sizes = np.bincount(nearest, weights, len(landmarks))
        used = sizes > 0
        means = metric.average(some, weights, (np.cumsum(used) - 1)[nearest])
        landmarks = landmarks[used] if means is None else means
        if means is None:
            break
    return landmarks[sizes[used] > LEAST_SHARE * np.median(weights) * len(some) / count]
