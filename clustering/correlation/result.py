"""The members that the results of correlation and consensus clustering share."""

from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers

# Matching a million records leaves about as many clusters. The labels hold them all.
LISTED_CLUSTERS = 10_000


def costs(parts: tuple[float, float]) -> dict[str, Any]:
    cut, within = parts
    return {"cost": cut + within, "cost_parts": {"positive_cut": cut, "negative_within": within}}


def cluster_agreements(labels: Integers, agreement: Floats) -> dict[str, Any]:
    """The `n_clusters` of a result, and its largest `clusters` with their mean agreement."""
    sizes = np.bincount(labels)
    means = (np.bincount(labels, agreement) / sizes)[:LISTED_CLUSTERS].round(6).tolist()
    clusters = [
        {"label": label, "size": size, "agreement": mean}
        for label, (size, mean) in enumerate(zip(sizes[: len(means)].tolist(), means, strict=True))
    ]
    return {"n_clusters": len(sizes), "n_singletons": int(np.sum(sizes == 1)), "clusters": clusters}
