"""For each kind of input, a problem of any size: (data, truth), with truth indexed by item id."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tests.support import gallery, graphs, signed

N_CLUSTERS = 6
# In the points behind a matrix, nearly every pair of one cluster is this close, and no other pair.
THRESHOLD = 6


def table(size, seed):
    return gallery.mixed(size, seed, separation=1.5)


def distances(size, seed):
    points, truth = gallery.blobs(size, seed, N_CLUSTERS, width=8, separation=10)
    return cdist(points, points), truth


def kernel(size, seed):
    """Gaussian, so it also serves as similarities."""
    matrix, truth = distances(size, seed)
    return np.exp(-((matrix / THRESHOLD) ** 2)), truth


def edges(size, seed):
    weights, truth = graphs.planted(size, N_CLUSTERS, degree=16, seed=seed)
    return graphs.edge_frame(weights), truth


def signed_edges(size, seed):
    """Links within a community attract and the others repel, but a tenth say the opposite."""
    frame, truth = edges(size, seed)
    together = truth[frame["source"]] == truth[frame["target"]]
    flipped = np.random.default_rng(seed).random(len(frame)) < 0.1
    return frame.assign(weight=np.where(together ^ flipped, 1, -1)), truth


def signed_similarities(size, seed):
    matrix, truth = distances(size, seed)
    return THRESHOLD - matrix, truth


def labelings(size, seed):
    votes, truth = signed.noisy_labelings(size, 20, seed, N_CLUSTERS)
    return pd.DataFrame(votes).add_prefix("run"), truth
