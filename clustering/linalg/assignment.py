"""A rule that labels any point of the embedding, so that new rows are labelled as old ones were."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.errors import OptionError
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.kmeans import kmeans
from clustering.parallel import cached_blocks, parallel_map

# Ward's method is quadratic in time and memory, so it merges about this many rows at most.
WARD_ROWS = 2000
# k-means places its centres as well from a sample of this size, and can afford more starts.
KMEANS_POINTS, KMEANS_POINTS_PER_CLUSTER = 6000, 200
# This share of the centres' scale keeps the ratio of two squared distances defined.
TINY = 1e-30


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
    share = min(1, WARD_ROWS / sample_weight.sum())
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
