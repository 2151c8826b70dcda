"""What the named distances share: a point is numeric coordinates, then a code for each category.

Their sums over columns are added up a cache-sized tile of `others` at a time.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Floats, Integers, Points
from clustering.compiled import kernel
from clustering.data.categories import UNSEEN
from clustering.distances.metric import Metric

# A new number counts as no more than this many spreads from the centre, so that sums stay finite.
MOST_SPREADS = 1e9
TILE_ROWS = 256


class MixedMetric(Metric):
    @property
    @abstractmethod
    def n_categorical(self) -> int:
        """How many of a point's last entries are codes."""

    def split(self, points: Points) -> tuple[Floats, Floats]:
        """The coordinates and the codes."""
        width = points.shape[1] - self.n_categorical
        return points[:, :width], points[:, width:]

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


def add_differences(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, caps: Floats
) -> None:
    """totals[i, l] += the sum over columns of weight * min(|difference|, cap). NaN adds nothing.

    Level codes differ by 1 or more, so with a cap of 1 their difference is a mismatch.
    """
    _add_differences(totals, *(_plain(array, float) for array in (rows, others.T, weights, caps)))


def add_deltas(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, cells: Floats, sizes: list[int]
) -> None:
    """totals[i, l] += the sum over columns of weight * Delta[rows[i], others[l]].

    `cells` holds each column's square Delta in turn, row by row, and `sizes` their sides.
    """
    groups = _plain(rows, np.uint32), _plain(others.T, np.uint32)
    _add_deltas(totals, *groups, _plain(weights, float), _plain(cells, float), np.array(sizes, int))


def _plain(array: Floats, dtype: type) -> NDArray[Any]:
    """Any other layout, or a stored model's read-only array, would compile the kernel again."""
    return np.require(array, dtype, ["C", "W"])


@kernel
def _add_differences(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, caps: Floats
) -> None:
    for start in range(0, totals.shape[1], TILE_ROWS):
        for row in range(len(rows)):
            sums = totals[row, start : start + TILE_ROWS]
            for column in range(len(weights)):
                own, weight, cap = rows[row, column], weights[column], caps[column]
                theirs = others[column, start : start + TILE_ROWS]
                for at in range(len(sums)):
                    difference = abs(own - theirs[at])
                    difference = difference if difference > 0 else 0.0
                    sums[at] += weight * (difference if difference < cap else cap)


@kernel
def _add_deltas(
    totals: Floats,
    rows: Integers,
    others: Integers,
    weights: Floats,
    cells: Floats,
    sizes: Integers,
) -> None:
    # A level's distances to the tile are gathered when a row first needs them, and then reused.
    lines = np.empty((sizes.sum() + 1, TILE_ROWS))
    gathered_for = np.full(len(lines), -1)
    # Lines are added four at a time, to save stores. A last line of zeros pads the last four.
    lines[-1] = 0
    wanted = np.full((len(sizes) + 3) // 4 * 4, len(lines) - 1)
    for start in range(0, totals.shape[1], TILE_ROWS):
        for row in range(len(rows)):
            sums = totals[row, start : start + TILE_ROWS]
            first_line = first_cell = 0
            for column, size in enumerate(sizes):
                level = rows[row, column]
                line = wanted[column] = first_line + level
                if gathered_for[line] != start:
                    gathered_for[line] = start
                    delta = cells[first_cell + level * size :]
                    theirs = others[column, start:]
                    for at in range(len(sums)):
                        lines[line, at] = weights[column] * delta[theirs[at]]
                first_line += size
                first_cell += size * size
            for column in range(0, len(wanted), 4):
                a, b, c, d = wanted[column : column + 4]
                for at in range(len(sums)):
                    sums[at] += lines[a, at] + lines[b, at] + lines[c, at] + lines[d, at]
