"""A small input for every method and kind."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from clustering import (
    ConsensusClustering,
    CorrelationClustering,
    PairwiseMatrix,
    SpectralClustering,
    SpectralEmbedding,
)
from tests.support.gallery import mixed, rings

ESTIMATORS = {
    "spectral": SpectralClustering,
    "correlation": CorrelationClustering,
    "consensus": ConsensusClustering,
    "embedding": SpectralEmbedding,
    "distances": PairwiseMatrix,
}
FRAME, TRUTH = mixed(300, seed=0, separation=2)
POINTS, RING = rings(30, seed=0)
DISTANCES = cdist(POINTS, POINTS)
KERNEL = np.exp(-(DISTANCES**2))
NAMES = [f"n{at}" for at in range(len(POINTS))]


def edge_list(weights):
    sources, targets = np.nonzero(np.triu(weights, 1))
    ends = {"source": np.take(NAMES, sources), "target": np.take(NAMES, targets)}
    return pd.DataFrame(ends | {"weight": weights[sources, targets]})


def request_for(method, kind):
    """Data and options that suit a method and kind."""
    signed = method == "correlation"
    weights = KERNEL - 0.2 if signed else np.where(KERNEL > 0.05, KERNEL, 0)
    votes = np.random.default_rng(0).choice(["a", "b", None], (60, 5), p=(0.1, 0.8, 0.1))
    data = {
        "table": FRAME.mask(np.random.default_rng(0).random(FRAME.shape) < 0.03),
        "distances": DISTANCES,
        "kernel": KERNEL,
        "similarities": weights,
        "edges": edge_list(weights),
        "labelings": pd.DataFrame(np.where(RING[:, None], votes, votes[::-1] == "a")).add_prefix(
            "run"
        ),
    }[kind]
    options = {"exact_seconds": 0} if signed else {}
    if signed and kind in ("table", "distances"):
        options["threshold"] = 0.7
    return data, options | {"seed": 7}
