"""A rule that labels any point of the embedding, so that new rows are labelled as old ones were."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.distances.euclidean import squared_euclidean
from clustering.kmeans.lloyd import kmeans
from clustering.parallel import cached_blocks, spread


@dataclass(frozen=True)
class Assignment:
    """A point takes the label of its nearest centre. Several centres may share a label."""

    centres: Floats
    labels: Integers

    def label(self, embedding: Floats) -> tuple[Integers, Floats]:
        """Each point's label, and its confidence: 0 midway to another cluster, 1 on a centre."""
        labels = np.empty(len(embedding), np.int32)
        confidence = np.ones(len(embedding), np.float32)

        def fill(rows: slice) -> None:
            squares = np.maximum(squared_euclidean(self.centres, embedding[rows]), 1e-30)
            labels[rows], own = self.labels[squares.argmin(axis=0)], squares.min(axis=0)
            rival = np.where(self.labels[:, None] == labels[rows], np.inf, squares).min(axis=0)
            confidence[rows] = 1 - np.sqrt(own / rival)

        spread(fill, cached_blocks(len(embedding), len(self.centres)))
        return labels, confidence


def fit_assignment(
    embedding: Floats, masses: Floats, count: int, assign: str, rng: np.random.Generator
) -> Assignment:
    if assign == "sign":
        # The nearer of two centres on the second axis is the sign of the Fiedler vector.
        return Assignment(np.array([[0.0, 1.0], [0.0, -1.0]]), np.arange(2))
    return Assignment(kmeans(embedding, masses, count, rng), np.arange(count))
