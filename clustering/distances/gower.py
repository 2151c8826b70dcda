"""Gower's distance (1971): the weighted mean difference over the columns that both rows have."""

from dataclasses import dataclass, replace

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import FeatureTable
from clustering.distances.metric import column_weights
from clustering.distances.mixed import MOST_SPREADS, MixedMetric, add_differences, in_spreads
from clustering.options.table import TableOptions

# The mean distance of a larger table is taken over this many rows.
ROWS_FOR_DISJOINT = 500
# A lighter column could leave a sum of weights that underflows.
LEAST_COLUMN_SHARE = 1e-100


@dataclass(frozen=True)
class GowerMetric(MixedMetric):
    """Numbers are over their range. A missing cell or an unseen level is NaN."""

    lows: Floats
    ranges: Floats
    # For the numeric columns and then the categorical ones. They sum to 1.
    weights: Floats
    # The distance between two rows that have no column in common.
    disjoint_distance: float
    most_spreads: float = MOST_SPREADS

    @property
    def n_categorical(self) -> int:
        return len(self.weights) - len(self.lows)

    def encode(self, table: FeatureTable) -> Points:
        codes = [np.where(c.values < 0, np.nan, c.values) for c in table.categorical]
        numbers = in_spreads(table.numbers() - self.lows, self.ranges, self.most_spreads)
        return np.column_stack([numbers, *codes])

    def between(self, rows: Points, others: Points) -> Floats:
        totals = np.zeros((len(rows), len(others)))
        caps = np.repeat([np.inf, 1], [len(self.lows), self.n_categorical])
        add_differences(totals, rows, others, self.weights, caps)
        ours, theirs = ~np.isnan(rows), ~np.isnan(others)
        if ours.all() and theirs.all():
            return totals
        shared = (ours * self.weights) @ theirs.T
        if not shared.all():
            disjoint = shared == 0
            totals[disjoint], shared[disjoint] = self.disjoint_distance, 1
            # Wholly empty rows are equal to each other.
            totals[np.ix_(~ours.any(axis=1), ~theirs.any(axis=1))] = 0
        return np.divide(totals, shared, out=totals)


def unweighted_gower(table: FeatureTable) -> GowerMetric:
    """Rows with no column in common are 1 apart, the most that training rows can be."""
    numbers, count = table.numbers(), len(table.columns)
    lows, highs = np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0)
    return GowerMetric(lows, highs - lows, np.full(count, 1 / count), 1.0)


def fit_gower(table: FeatureTable, options: TableOptions, rng: np.random.Generator) -> GowerMetric:
    weights = column_weights(table, options)
    weights = np.maximum(weights / weights.sum(), LEAST_COLUMN_SHARE)
    # NaN keeps the pairs with nothing in common out of the mean that they then take.
    metric = replace(unweighted_gower(table), weights=weights, disjoint_distance=np.nan)
    points = metric.encode(table.sample(ROWS_FOR_DISJOINT, rng))
    mean = float(np.nanmean(metric.between(points, points)))
    return replace(metric, disjoint_distance=mean or 1.0)
