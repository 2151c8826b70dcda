"""k-means and its alternatives, as a rule that labels new points as it did the fitted ones."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.errors import OptionError
from clustering.linalg.euclidean import squared_euclidean
from clustering.parallel import cached_blocks, parallel_map

# Ward's method is quadratic in time and memory, so it merges about this many rows at most.
WARD_ROWS = 2000
# k-means places its centres as well from a sample of this size, and can afford more starts.
KMEANS_POINTS, KMEANS_POINTS_PER_CLUSTER = 6000, 200
# This share of the centres' scale keeps the ratio of two squared distances defined.
TINY = 1e-30
MOST_STARTS = 10
LLOYD_ITERATIONS = 50
# Starts are cut back so that one step handles no more distances than this.
STEP_CELLS = 1_000_000
# Stop when a step lowers no start's sum of squares by this share.
INERTIA_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Assignment:
    """A point takes the label of its nearest centre. Several centres may share a label."""

    centres: Floats
    labels: Integers
    least_square: float = TINY

    def label(self, embedding: Floats) -> tuple[Integers, Floats]:
        """Each point's label, and its confidence: 0 midway to another cluster, 1 at its mean."""
        labels = np.empty(len(embedding), np.int32)
        confidence = np.ones(len(embedding), np.float32)
        names = np.unique(self.labels)
        shared = len(names) < len(self.labels)
        means = np.array([self.centres[self.labels == name].mean(axis=0) for name in names])
        floor = self.least_square * (float(np.square(means).max()) or 1)

        def fill(rows: slice) -> None:
            squares = np.maximum(squared_euclidean(means, embedding[rows]), floor)
            if shared:
                nearest = squared_euclidean(self.centres, embedding[rows]).argmin(axis=0)
                places = names.searchsorted(self.labels[nearest])
            else:
                places = squares.argmin(axis=0)
            own_cells = places, np.arange(len(places))
            own, squares[own_cells] = squares[own_cells], np.inf
            labels[rows] = names[places]
            confidence[rows] = np.maximum(1 - np.sqrt(own / squares.min(axis=0)), 0)

        parallel_map(fill, cached_blocks(len(embedding), len(self.centres)))
        return labels, confidence


def fit_assignment(
    embedding: Floats, sample_weight: Floats, n_clusters: int, assign: str, rng: np.random.Generator
) -> Assignment:
    if assign == "sign":
        # The nearer of two centres on the second axis is the sign of the Fiedler vector.
        centres = np.zeros((2, embedding.shape[1]), embedding.dtype)
        centres[:, 0] = embedding[:, 0].mean()
        centres[:, 1] = np.abs(embedding[:, 1]).mean() * np.array([1, -1])
        return Assignment(centres, np.arange(2))
    if assign == "ward" and n_clusters > 1:
        return _ward(embedding, sample_weight, n_clusters, rng)
    most = max(KMEANS_POINTS, KMEANS_POINTS_PER_CLUSTER * n_clusters)
    if len(embedding) > 2 * most:
        embedding, sample_weight = _coreset(embedding, sample_weight, most, rng)
    return Assignment(kmeans(embedding, sample_weight, n_clusters, rng), np.arange(n_clusters))


def _coreset(
    points: Floats, sample_weight: Floats, size: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A weighted sample that favours far points, so that small clusters stay in it.

    See Bachem, Lucic and Krause (2018).
    """
    shares = sample_weight / sample_weight.sum()
    offsets = points - shares @ points
    spreads = shares * np.einsum("ij,ij->i", offsets, offsets)
    probabilities = np.minimum(size / 2 * (shares + spreads / (spreads.sum() or 1)), 1)
    chosen = np.flatnonzero(rng.random(len(points)) < probabilities)
    return points[chosen], sample_weight[chosen] / probabilities[chosen]


def _ward(
    embedding: Floats, sample_weight: Floats, n_clusters: int, rng: np.random.Generator
) -> Assignment:
    """Ward's (1963) merging, of all the rows or of a sample that the rest then follow."""
    # Imported here because it takes longer than most jobs.
    from sklearn.cluster import AgglomerativeClustering

    # It takes no weights, so a point is repeated for each row that it stands for.
    share = min(1, WARD_ROWS / float(sample_weight.sum()))
    copies = np.floor(sample_weight * share + rng.random(len(sample_weight))).astype(int)
    if len(embedding) <= WARD_ROWS:
        copies = np.maximum(copies, 1)
    if np.count_nonzero(copies) < n_clusters:
        raise OptionError(
            "too_many_clusters",
            f"assign: 'ward' merges too few rows to give {n_clusters:,} clusters.",
        )
    labels = AgglomerativeClustering(n_clusters).fit_predict(np.repeat(embedding, copies, axis=0))
    return Assignment(embedding[copies > 0], labels[np.cumsum(copies)[copies > 0] - 1])


def kmeans(
    points: Floats,
    sample_weight: Floats,
    n_clusters: int,
    rng: np.random.Generator,
    starts: int = MOST_STARTS,
) -> Floats:
    """The (n_clusters, d) centres of the best of several greedy k-means++ starts, run together.

    It is faster than scikit-learn's `KMeans` on a graph's few hundred nodes, and spares a small job
    that import: see the `libraries` benchmark.
    """
    starts = int(np.clip(STEP_CELLS // (len(points) * n_clusters), 1, starts))
    centres = _seeds(points, sample_weight, n_clusters, starts, rng)
    weighted = np.column_stack([points * sample_weight[:, None], sample_weight])
    weighted = weighted.astype(points.dtype)
    costs = np.full(starts, np.inf)
    for _ in range(LLOYD_ITERATIONS):
        squares = squared_euclidean(centres, points).reshape(starts, n_clusters, -1)
        least = squares.min(axis=1, keepdims=True)
        before, costs = costs, least[:, 0] @ sample_weight
        sums = (squares == least).reshape(starts * n_clusters, -1).astype(points.dtype) @ weighted
        np.divide(sums[:, :-1], sums[:, -1:], out=centres, where=sums[:, -1:] > 0)
        if (before - costs <= INERTIA_TOLERANCE * np.abs(costs)).all():
            break
    return centres.reshape(starts, n_clusters, -1)[costs.argmin()]


def _seeds(
    points: Floats, sample_weight: Floats, n_clusters: int, starts: int, rng: np.random.Generator
) -> Floats:
    """Each next centre is the best of a few points drawn by their squared distance."""
    trials = 2 + int(np.log(n_clusters))
    each = np.arange(starts)
    chosen = np.empty((starts, n_clusters), np.intp)
    nearest = np.full((starts, len(points)), np.inf, points.dtype)
    for at in range(n_clusters):
        weights = sample_weight * (nearest if at else np.ones_like(nearest))
        drawn = _draw(weights, trials if at else 1, rng)
        squares = squared_euclidean(points[drawn.ravel()], points).reshape(*drawn.shape, -1)
        np.clip(squares, 0, nearest[:, None], out=squares)
        best = (squares @ sample_weight.astype(points.dtype)).argmin(axis=1)
        chosen[:, at], nearest = drawn[each, best], squares[each, best]
    return points[chosen.ravel()]


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """`count` indices from each row of `weights`."""
    totals = np.cumsum(weights, axis=1)
    marks = rng.random((len(weights), count)) * totals[:, -1:]
    return np.array([row.searchsorted(mark) for row, mark in zip(totals, marks, strict=True)])
