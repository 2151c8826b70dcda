"""The distance of Mbuga and Tortora (2022): (1 - w) E / max(E) + w mismatches / Q."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import FeatureTable
from clustering.distances.metric import column_weights
from clustering.distances.mixed import MixedMetric, add_differences, block_shares
from clustering.distances.numeric import NumericDistance, fit_numeric
from clustering.options.table import TableOptions

# The weight where none is given or found.
EVEN_WEIGHT = 0.5
# The two rows farthest apart are sought among this many rows farthest from the mean.
OUTERMOST_ROWS = 2000

# Finds a categorical weight, given the metric at any weight.
WeightSearch = Callable[[Callable[[float], MixedMetric], np.random.Generator], float | None]


@dataclass(frozen=True)
class HammingEuclideanMetric(MixedMetric):
    """A missing category is a level of its own, and an unseen one matches no training row."""

    numeric: NumericDistance
    # What a mismatch adds in each categorical column.
    mismatches: Floats
    categorical_weight: float
    searched: bool

    @property
    def n_categorical(self) -> int:
        return len(self.mismatches)

    def encode(self, table: FeatureTable) -> Points:
        codes = [column.values for column in table.categorical]
        return np.column_stack([self.numeric.encode(table), *codes])

    def between(self, rows: Points, others: Points) -> Floats:
        (numbers, codes), (other_numbers, other_codes) = self.split(rows), self.split(others)
        totals = self.numeric.between(numbers, other_numbers)
        add_differences(totals, codes, other_codes, self.mismatches, np.ones(self.n_categorical))
        return totals

    def resolved_params(self) -> dict[str, Any]:
        return {
            "numeric_distance": self.numeric.name,
            "categorical_weight": self.categorical_weight,
            "weight_searched": self.searched,
        }


def fit_hamming_euclidean(
    table: FeatureTable,
    options: TableOptions,
    rng: np.random.Generator,
    search: WeightSearch | None = None,
) -> HammingEuclideanMetric:
    numeric, coordinates = fit_numeric(table, options.numeric_distance or "raw", rng)
    centred = coordinates - coordinates.mean(axis=0)
    outermost = coordinates[np.argsort(np.vecdot(centred, centred))[-OUTERMOST_ROWS:]]
    diameter = max(float(block.max()) for block in numeric.blocks_among(outermost))
    numeric_weights, mismatches = np.split(column_weights(table, options), [len(table.numeric)])
    mismatches /= max(len(mismatches), 1)

    def at_weight(weight: float) -> HammingEuclideanMetric:
        rest, weight = block_shares(weight, diameter > 0, bool(table.categorical))
        scaled = numeric.scaled(rest, diameter, numeric_weights)
        return HammingEuclideanMetric(scaled, weight * mismatches, weight, False)

    # The search has a stream of its own, so that giving the weight it found changes nothing else.
    (rng,) = rng.spawn(1)
    if options.categorical_weight is not None:
        return at_weight(options.categorical_weight)
    weight = search(at_weight, rng) if search and diameter and table.categorical else None
    return at_weight(EVEN_WEIGHT) if weight is None else replace(at_weight(weight), searched=True)
