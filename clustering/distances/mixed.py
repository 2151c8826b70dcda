"""What the named distances share: a point is numeric coordinates, then a code for each category."""

from abc import abstractmethod

import numpy as np

from clustering.arrays import Floats, Integers, Points
from clustering.compiled import kernel
from clustering.data.categories import UNSEEN
from clustering.distances.metric import Metric

# A new number counts as no more than this many spreads from the centre, so that sums stay finite.
MOST_SPREADS = 1e9


class MixedMetric(Metric):
    @property
    @abstractmethod
    def n_categorical(self) -> int:
        """How many of a point's last entries are codes."""

    def split(self, points: Points) -> tuple[Floats, Floats]:
        """The coordinates and the codes."""
        width = points.shape[1] - self.n_categorical
        return points[:, :width], points[:, width:]

    def squared(self, rows: Points, others: Points) -> Floats:
        distances = self.between(rows, others)
        return np.square(distances, out=distances)

    def average(self, points: Points, sample_weight: Floats, groups: Integers) -> Points:
        """Each group's mean coordinates and commonest codes, over the cells that are not NaN."""
        order = np.argsort(groups, kind="stable")
        ends = np.cumsum(np.bincount(groups))
        columns = np.ascontiguousarray(points[order].T, float)
        coordinates, codes = self.split(points)
        n_codes = int(np.nanmax(codes, initial=0)) + 1 - UNSEEN
        ordered = sample_weight[order].astype(float)
        return _means_and_modes(columns, ordered, ends, coordinates.shape[1], n_codes)


def in_spreads(offsets: Floats, spreads: Floats, most: float) -> Floats:
    """offsets / spreads, clipped to `most` either way."""
    return np.clip(offsets, -most * spreads, most * spreads) / spreads


def block_shares(weight: float, has_numbers: bool, has_categories: bool) -> tuple[float, float]:
    """The numeric and the categorical share of a convex combination. A lone block takes all."""
    if has_numbers and has_categories:
        return 1 - weight, weight
    return float(has_numbers), float(has_categories)


@kernel
def _means_and_modes(
    columns: Floats, sample_weight: Floats, ends: Integers, n_means: int, n_codes: int
) -> Floats:
    """Of tied codes, the first to reach the tie wins, so that level names do not decide."""
    centres = np.full((len(ends), len(columns)), np.nan)
    tally = np.zeros(n_codes)
    for column, values in enumerate(columns):
        start = 0
        for group, end in enumerate(ends):
            total = weight = 0.0
            for at in range(start, end):
                if np.isnan(values[at]):
                    continue
                if column < n_means:
                    total += sample_weight[at] * values[at]
                    weight += sample_weight[at]
                    centres[group, column] = total / weight
                else:
                    code = int(values[at]) - UNSEEN
                    tally[code] += sample_weight[at]
                    if tally[code] > weight:
                        weight, centres[group, column] = tally[code], values[at]
            for at in range(start, end):
                if column >= n_means and not np.isnan(values[at]):
                    tally[int(values[at]) - UNSEEN] = 0
            start = end
    return centres
