"""Fits the named distance, and describes what it learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clustering.arrays import Floats
from clustering.data.table import FeatureTable, Field
from clustering.distances.association import fit_association
from clustering.distances.auto import fit_auto
from clustering.distances.gower import fit_gower
from clustering.distances.hamming import fit_hamming_euclidean
from clustering.distances.metric import Metric
from clustering.options.table import TableOptions

# A column with more levels than this shows only each level's nearest.
MOST_IN_MATRIX = 30
NEAREST_LEVELS = 3

FITTERS = {
    "auto": fit_auto,
    "association": fit_association,
    "hamming_euclidean": fit_hamming_euclidean,
    "gower": fit_gower,
}


def fit_metric(table: FeatureTable, options: TableOptions, rng: np.random.Generator) -> Metric:
    return FITTERS[options.distance](table, options, rng)


def describe_levels(metric: Metric, fields: Sequence[Field]) -> dict[str, dict[str, Any]]:
    """The learnt Delta of each categorical column, by name. Empty if the metric learns none."""
    categorical = [field for field in fields if field.is_categorical]
    return {
        field.name: _describe(levels.names(field), delta)
        for field, (levels, delta) in zip(categorical, metric.level_distances(), strict=False)
    }


def _describe(names: list[str], delta: Floats) -> dict[str, Any]:
    if len(names) <= MOST_IN_MATRIX:
        return {"delta": {"levels": names, "matrix": delta.tolist()}}
    to_others = np.where(np.eye(len(names)), np.inf, delta)
    nearest = np.argsort(to_others, axis=1, kind="stable")[:, :NEAREST_LEVELS]
    return {
        "nearest_levels": {
            name: [{"level": names[at], "distance": float(delta[own, at])} for at in nearest[own]]
            for own, name in enumerate(names)
        }
    }
