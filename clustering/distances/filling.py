"""Estimates a missing number from the training rows most like its own.

At the column's mean, rows with a gap would lie between the clusters and form one of their own.
"""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Points
from clustering.data.table import FeatureTable
from clustering.distances.gower import GowerMetric, unweighted_gower

# The donors are the most complete of this many rows.
CANDIDATES = 2000
MOST_DONORS = 500
NEAREST_DONORS = 7


@dataclass(frozen=True)
class Filler:
    gower: GowerMetric
    # The most complete training rows, as `gower` encodes them.
    donors: Points
    # What stands in where no near donor has the number.
    means: Floats

    def numbers(self, table: FeatureTable) -> Floats:
        """The table's numeric columns, with each gap at the mean of the nearest donors."""
        numbers = table.numbers()
        incomplete = np.flatnonzero(np.isnan(numbers).any(axis=1))
        if not len(incomplete):
            return numbers
        points = self.gower.encode(table.take(incomplete))
        count = min(NEAREST_DONORS, len(self.donors))
        near, squares = self.gower.nearest(points, self.donors, count)
        for column, mean in enumerate(self.means):
            rows = np.flatnonzero(np.isnan(points[:, column]))
            offered = self.donors[near[rows], column]
            # A donor with nothing in common with the row is 1 away, and says nothing about it.
            usable = ~np.isnan(offered) & (squares[rows] < 1)
            counts = usable.sum(axis=1)
            ranged = offered.sum(axis=1, where=usable) / np.maximum(counts, 1)
            estimates = self.gower.lows[column] + self.gower.ranges[column] * ranged
            numbers[incomplete[rows], column] = np.where(counts, estimates, mean)
        return numbers


def fit_filler(table: FeatureTable, rng: np.random.Generator) -> Filler:
    gower = unweighted_gower(table)
    points = gower.encode(table.sample(CANDIDATES, rng))
    if len(points) > MOST_DONORS:
        points = rng.permutation(points)
        points = points[np.argsort(np.isnan(points).sum(axis=1), kind="stable")[:MOST_DONORS]]
    return Filler(gower, points, np.nanmean(table.numbers(), axis=0))
