"""Whether each cluster would keep its rows if its borders moved.

A real cluster ends where the data thins out, so moving a border costs it few rows. A border drawn
through evenly spread data costs it many, even if every rerun draws it in the same place.
"""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.linalg.euclidean import group_means

# Each border moves this share of the way to the cluster's centre.
SHIFT = 0.25
# That takes this share of an evenly spread cluster, whose centre is half way across.
EVEN_LOSS = SHIFT / 2
# A row with log-odds this high is on no border, however sure the others are.
SURE = 5
ROWS_PER_CLUSTER = (50, 1000)
MOST_ROWS = 20_000
# The cost is quadratic in the clusters. Any beyond this many and beyond the embedding's dimensions
# are a graph's small components, which have no border.
MOST_JUDGED = 300


def stability(
    embedding: Floats,
    labels: Integers,
    rng: np.random.Generator,
    log_odds: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """For each cluster, 1 if it loses no rows, and 0 if it loses what even data would.

    Borders lie midway between centres, or where the `log_odds` of two clusters are equal.
    """
    sizes = np.bincount(labels)
    judged = min(len(sizes), max(MOST_JUDGED, embedding.shape[1]))
    shares = np.clip(MOST_ROWS // len(sizes), *ROWS_PER_CLUSTER) / sizes
    shares[judged:] = 0
    rows = np.flatnonzero(rng.random(len(labels), np.float32) < shares[labels])
    points, labels = embedding[rows].astype(float), labels[rows]
    if log_odds:
        closeness = log_odds(points)
        own = closeness.max(axis=1)
    else:
        centres = group_means(points, np.ones(len(rows)), labels)
        closeness = points @ centres.T - np.einsum("ij,ij->i", centres, centres) / 2
        own = closeness[np.arange(len(rows)), labels]
    # How much nearer each point is to its own cluster than to each other, and the same for centres.
    leads = own[:, None] - closeness
    at_centres = group_means(leads, np.ones(len(rows)), labels)
    borders = np.minimum(SHIFT * at_centres, SURE if log_odds else np.inf)
    lost = (leads < borders[labels]).any(axis=1)
    kept = np.maximum(1 - (np.bincount(labels, lost) / np.bincount(labels) / EVEN_LOSS) ** 2, 0)
    # A cluster of very few rows is often absent from another draw of the data.
    return np.pad(kept, (0, len(sizes) - judged), constant_values=1) * -np.expm1(-sizes)
