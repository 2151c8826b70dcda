"""Mbuga and Tortora's search for the categorical weight.

The table is clustered at each weight, by their recipe, and the weight whose embedding has the
tightest clusters wins.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from clustering.arrays import Floats
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.kmeans import kmeans
from clustering.parallel import parallel_map

WEIGHTS = (0.9999, 0.999, 0.99, *(step / 20 for step in range(19, 0, -1)), 0.01, 0.001, 0.0001)
# sigma is the median distance to this neighbour.
SIGMA_NEIGHBOUR = 20
# Each weight costs a dense eigensolve, so larger tables are judged on this many rows.
SEARCHED_ROWS = 300
# More clusters than this would have too few of those rows each.
MOST_CLUSTERS = 60
# Capping distances here keeps an outlier's degree above zero.
FARTHEST_SIGMAS = 12
# Keeps the ratio finite where every cluster is one point.
LEAST_WITHIN = 1e-12


@dataclass(frozen=True)
class Trial:
    sigma: float
    # The largest of the normalised affinity, descending.
    eigenvalues: Floats
    # The sums of squares of the embedding, between and within its clusters.
    between: float
    within: float


def search_weight(
    numeric: Floats, categorical: Floats, n_clusters: int, rng: np.random.Generator
) -> float | None:
    """The best weight for two (n, n) blocks of distances, or None if no weight gives clusters."""
    if len(numeric) <= n_clusters:
        return None
    streams = dict(zip(WEIGHTS, rng.spawn(len(WEIGHTS)), strict=True))

    def tightness(weight: float) -> float:
        distances = (1 - weight) * numeric + weight * categorical
        trial = run_trial(distances, n_clusters, streams[weight])
        return trial.between / max(trial.within, LEAST_WITHIN) if trial else 0

    ratios = parallel_map(tightness, WEIGHTS)
    return WEIGHTS[int(np.argmax(ratios))] if max(ratios) > 0 else None


def run_trial(distances: Floats, n_clusters: int, rng: np.random.Generator) -> Trial | None:
    """Cluster as Ng, Jordan and Weiss do. None if most rows have so many copies that sigma is 0."""
    size = len(distances)
    rank = min(SIGMA_NEIGHBOUR, size - 1)
    sigma = float(np.median(np.partition(distances, rank, axis=1)[:, rank]))
    if not sigma:
        return None
    affinities = np.exp(-np.square(np.minimum(distances, FARTHEST_SIGMAS * sigma) / sigma) / 2)
    np.fill_diagonal(affinities, 0)
    roots = np.sqrt(affinities.sum(axis=1))
    wanted = (size - n_clusters, size - 1)
    values, vectors = eigh(affinities / np.outer(roots, roots), subset_by_index=wanted)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    embedding = vectors / np.where(lengths, lengths, 1)
    centres = kmeans(embedding, np.ones(size), n_clusters, rng)
    within = float(squared_euclidean(embedding, centres).min(axis=1).sum())
    return Trial(sigma, values[::-1], size * float(embedding.var(axis=0).sum()) - within, within)
