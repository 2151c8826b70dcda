"""The outcome of spectral clustering, for every kind of input."""

from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.labels import cluster_sizes
from clustering.reporting import Notice
from clustering.spectral.evidence import Evidence

# Below this mean stability, and with no decisive eigengap, the data might as well be evenly spread.
LEAST_STABILITY = 0.5
NO_STRUCTURE = Notice(
    "no_structure",
    "The data shows no sign of clusters. The labels divide it, but others would do as well.",
)


def assess(
    labels: Integers,
    stabilities: Floats,
    evidence: Evidence,
    structured: bool | None = None,
) -> tuple[dict[str, Any], tuple[Notice, ...]]:
    """The clusters with their stability, the evidence for their number, and any warning.

    `labels` are numbered largest first. `structured` overrides the judgement where more is known.
    """
    if structured is None:
        mean = float(stabilities @ np.bincount(labels)) / len(labels)
        structured = evidence.decisive or mean >= LEAST_STABILITY
    elif not structured:
        # Independent categories have gaps between their levels, which mean nothing.
        stabilities[:] = 0
    about = cluster_sizes(labels)
    for cluster, value in zip(about["clusters"], stabilities.tolist(), strict=True):
        cluster["stability"] = round(value, 3)
    return about | evidence.about(about["n_clusters"]), () if structured else (NO_STRUCTURE,)
