"""A small graph of landmarks that stands for many rows (Huang, Wang, Wu, Lai and Kwoh 2020)."""

import numpy as np
from scipy import sparse

from clustering.affinity.graph import Graph
from clustering.affinity.links import Links
from clustering.arrays import Floats, Points
from clustering.distances.metric import Metric

LINKS_PER_ROW = 5
LLOYD_STEPS = 2


def landmark_graph(
    metric: Metric, points: Points, masses: Floats, count: int, rng: np.random.Generator
) -> tuple[Graph, Links]:
    """Two landmarks are linked by the rows that lie near both."""
    landmarks = points[rng.permutation(len(points))[:count]]
    for _ in range(LLOYD_STEPS):
        groups = np.unique(metric.nearest(points, landmarks, 1)[0], return_inverse=True)[1].ravel()
        means = metric.average(points, masses, groups)
        if means is None:
            break
        landmarks = means
    per_row = min(LINKS_PER_ROW, len(landmarks))
    width = np.sqrt(metric.nearest(points[:2000], landmarks, per_row)[1].mean()) or 1.0
    links = Links(landmarks, np.ones(len(landmarks)), np.full(len(landmarks), width), per_row)
    shares = links.shares(metric, points)
    weights = (shares.T @ sparse.diags_array(masses) @ shares).tocsr()
    about = {"graph": "landmarks", "n_landmarks": len(landmarks), "bandwidth": "auto"}
    return Graph(weights, shares.T @ masses, about), links
