"""The default distance: Euclidean coordinates for the associations between columns.

Total variation is of negative type, so read as a squared distance it gives each level coordinates.
A mixed table then becomes one float32 matrix, and neighbours become matrix products.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from clustering.arrays import Floats, Integers, Points
from clustering.data.categories import MISSING
from clustering.data.table import FeatureTable
from clustering.distances.euclidean import EuclideanMetric
from clustering.distances.metric import smallest
from clustering.features.levels import Levels, fit_levels
from clustering.features.relevance import associate, bimodality, few_valued
from clustering.features.transform import RobustTransform, fit_robust_transform, quantiles
from clustering.linalg.euclidean import PROJECTED_ROWS, principal_axes
from clustering.linalg.scaling import classical_scaling
from clustering.options.table import TableOptions
from clustering.parallel import cached_blocks

# Quantiles and associations are steady long before a table is this large.
FITTED_ROWS = 5000
# The mean distance between two different levels. Two random numbers in a unit range are about
# 0.3 apart, so this weighs the two kinds of column alike.
LEVEL_DISTANCE = 0.4
# Levels with the same profile still differ by this share of the mean.
MATCHING_SHARE = 0.05
MOST_LEVEL_AXES = 16
MOST_DONORS, NEAREST_DONORS = 200, 3
# More coordinates than this are projected on their principal axes.
MOST_AXES = 128
# A column with no sign of clusters keeps this many rows' worth of weight over the number of rows,
# since few rows can hide a real relation.
DOUBT_ROWS = 20
LEAST_WEIGHT = 0.002
# This few continuous columns may be a shape in space, which unequal weights would distort.
SPATIAL_COLUMNS = 3


@dataclass(frozen=True)
class AutoMetric(EuclideanMetric):
    """Arrays with an entry for each column list the numeric ones first."""

    transform: RobustTransform
    # Of the tamed numbers.
    means: Floats
    levels: tuple[Levels, ...]
    # For each categorical column, the coordinates of its groups, and NaN for an unseen level.
    places: tuple[Floats, ...]
    # What each column's coordinates are multiplied by.
    factors: Floats
    # From 0 to 1: how sure it is that the column is related to others or has several modes.
    evidence: Floats
    # From 0 to 1: how strongly.
    strength: Floats
    # The coordinates of some of the most complete rows, which lend theirs to missing cells.
    donors: Floats | None = None
    axes: Floats | None = None

    def encode(self, table: FeatureTable) -> Points:
        points = self.coordinates(table)
        widths = [1] * len(self.means) + [places.shape[1] for places in self.places]
        factors = np.repeat(self.factors, widths)
        points *= factors
        if self.donors is not None:
            _fill(points, self.donors * factors)
        return points if self.axes is None else points @ self.axes

    def coordinates(self, table: FeatureTable) -> Floats:
        """Before any column's weight, and with NaN where a cell says nothing."""
        parts = [(self.transform.apply(table.numbers().T) - self.means).T]
        for levels, places, column in zip(self.levels, self.places, table.categorical, strict=True):
            parts.append(places.take(levels.groups(column), axis=0))
        return np.concatenate(parts, axis=1)

    def emphasised(self) -> "AutoMetric":
        """The same coordinates, with each column weighed by the strength of its associations."""
        return replace(self, factors=self.factors * np.sqrt(self.strength))

    def level_distances(self) -> list[tuple[Levels, Floats]]:
        """The squared distances between the levels' coordinates, before any column's weight."""
        deltas = (
            cdist(at, at, "sqeuclidean") for at in (np.nan_to_num(p[:-1]) for p in self.places)
        )
        return [(lv, d / LEVEL_DISTANCE**2) for lv, d in zip(self.levels, deltas, strict=True)]


def fit_auto(table: FeatureTable, options: TableOptions, rng: np.random.Generator) -> AutoMetric:
    sample = table.sample(FITTED_ROWS, rng)
    transform = fit_robust_transform(sample.numbers().T)
    numbers = transform.apply(sample.numbers().T)
    present = np.count_nonzero(numbers == numbers, axis=1, keepdims=True)
    means = (np.nansum(numbers, axis=1, keepdims=True) / np.maximum(present, 1)).astype(np.float32)
    levels = tuple(fit_levels(column) for column in table.categorical)
    groups = [lv.groups(column) for lv, column in zip(levels, sample.categorical, strict=True)]
    found = associate([*_quartiles(numbers), *groups], rng)

    split = len(numbers)
    places = tuple(
        _places(lv, np.bincount(column), profiles, evidence)
        for lv, column, profiles, evidence in zip(
            levels, groups, found.profiles[split:], found.group_evidence[split:], strict=True
        )
    )
    gaps = np.pad(bimodality(numbers), (0, len(groups)))
    given = column_weights(table, options)
    # A column that is weighted up counts even with no sign of clusters.
    raised = np.clip(given / max(given.min(), 1) - 1, 0, 1)
    evidence = np.maximum(found.evidence, gaps)
    least = np.clip(DOUBT_ROWS / sample.n_rows, LEAST_WEIGHT, 1) if evidence.any() else 1
    spatial = ~few_valued(sample)
    spatial &= spatial.sum() <= SPATIAL_COLUMNS
    weights = np.clip(evidence + raised + spatial, least, 1)
    factors = np.sqrt(weights) * given
    strength = found.strength * evidence / (found.strength.max() or 1)
    strength = np.clip(strength + gaps + raised, least, 1)
    metric = AutoMetric(
        transform,
        means,
        levels,
        places,
        factors.astype(np.float32),
        evidence,
        strength.astype(np.float32),
    )
    offered = metric.coordinates(sample.sample(4 * MOST_DONORS, rng))
    complete_first = np.argsort(np.isnan(offered).sum(axis=1) + rng.random(len(offered)))
    metric = replace(metric, donors=np.nan_to_num(offered[complete_first[:MOST_DONORS]]))
    if offered.shape[1] > MOST_AXES:
        points = metric.encode(sample.sample(PROJECTED_ROWS, rng))
        return replace(metric, axes=principal_axes(points, MOST_AXES, rng))
    return metric


def column_weights(table: FeatureTable, options: TableOptions) -> Floats:
    """The caller's weight for each column, the numeric ones first."""
    return np.array([options.weight_of(c.field.name) for c in table.numeric + table.categorical])


def _fill(points: Floats, donors: Floats) -> None:
    """Put each NaN at the mean of the donors that are nearest on the row's other coordinates.

    At the column's mean, rows with a gap would lie between the clusters and bridge them.
    """
    incomplete = np.flatnonzero(np.isnan(points).any(axis=1))
    for block in cached_blocks(len(incomplete), len(donors)):
        rows = points[incomplete[block]]
        present = rows == rows
        squares = present @ np.square(donors).T - 2 * np.where(present, rows, 0) @ donors.T
        near = smallest(squares, min(NEAREST_DONORS, len(donors)))[0]
        points[incomplete[block]] = np.where(present, rows, donors[near.T].mean(axis=0))


def _quartiles(numbers: Floats) -> Integers:
    """Groups 0 to 3 by quartile, and 4 for missing."""
    cuts = quantiles(numbers, [0.25, 0.5, 0.75])
    # A cut at the largest value would put nothing above it.
    top = quantiles(numbers, [1])[0]
    cuts = np.where(cuts < top, cuts, np.nextafter(cuts, -np.inf))
    return np.where(np.isnan(numbers), 4, (numbers > cuts).sum(axis=0, dtype=np.int8))


def _places(levels: Levels, counts: Integers, profiles: Floats, evidence: Floats) -> Floats:
    """Classical scaling of the total variation between one column's groups."""
    shares = counts / counts.sum()
    delta = cdist(profiles, profiles, "cityblock")
    different = 1 - np.eye(len(counts))
    delta += different * (MATCHING_SHARE * (shares @ delta @ shares) or 1)
    delta *= (shares @ different @ shares) / ((shares @ delta @ shares) or 1)
    # Weighting by the shares spends the axes on the levels that many rows have.
    points, variances = classical_scaling(delta, MOST_LEVEL_AXES, shares)
    kept = np.flatnonzero(variances > 1e-9)[::-1]
    places = np.full((levels.count + 1, len(kept)), np.nan, np.float32)
    places[: len(counts)] = points[:, kept]
    missing = levels.lookup[MISSING]
    if missing < len(counts) and evidence[missing] < 1 and np.count_nonzero(counts) > 2:
        # Cells missing at random say nothing. Beside a lone level, they are the other level.
        places[missing] = np.nan
    return places * np.float32(LEVEL_DISTANCE)
