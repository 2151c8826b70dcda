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
from clustering.distances.deltas import matching, total_variation
from clustering.distances.metric import EuclideanMetric, column_weights, nearest_by
from clustering.features.encoder import FeatureEncoder, Levels, fit_feature_encoder, impute
from clustering.features.relevance import associate, bimodality, few_valued
from clustering.features.transform import quantiles
from clustering.linalg.euclidean import PROJECTED_ROWS, principal_axes
from clustering.linalg.scaling import classical_scaling
from clustering.options.table import TableOptions

# Quantiles and associations are steady long before a table is this large.
FITTED_ROWS = 5000
# The mean distance between two different levels. Two random numbers in a unit range are about
# 0.3 apart, so this weighs the two kinds of column alike.
LEVEL_DISTANCE = 0.4
# Levels with the same profile still differ by this share of the mean.
MATCHING_SHARE = 0.05
MOST_LEVEL_AXES = 16
# A missing cell takes the mean of the nearest few among this many donors.
MOST_DONORS, NEAREST_DONORS = 200, 3
# More coordinates than this are projected on their principal axes.
MOST_AXES = 128
# A column with no sign of clusters keeps this many rows' worth of weight over the number of rows,
# since few rows can hide a real relation.
DOUBT_ROWS = 20
LEAST_RELEVANCE = 0.002
# This few continuous columns may be a shape in space, which unequal weights would distort.
SPATIAL_COLUMNS = 3


@dataclass(frozen=True)
class AutoMetric(EuclideanMetric):
    """Arrays with an entry for each column list the numeric ones first."""

    encoder: FeatureEncoder
    # For each categorical column, the coordinates of its groups, and NaN for an unseen level.
    level_coordinates: tuple[Floats, ...]
    # What each column's coordinates are multiplied by.
    factors: Floats
    # From 0 to 1: how sure it is that the column is related to others or has several modes.
    evidence: Floats
    # From 0 to 1: how strongly.
    strength: Floats
    # The coordinates of some of the most complete rows, from which missing cells are imputed.
    donors: Floats | None = None
    axes: Floats | None = None
    n_donors: int = NEAREST_DONORS

    def encode(self, table: FeatureTable) -> Points:
        points = self.coordinates(table)
        widths = [1] * len(self.encoder.means) + [own.shape[1] for own in self.level_coordinates]
        factors = np.repeat(self.factors, widths)
        points *= factors
        if self.donors is not None:
            impute(points, self.donors * factors, self.n_donors, _nearest_on_present)
        return points if self.axes is None else points @ self.axes

    def coordinates(self, table: FeatureTable) -> Floats:
        """Before any column's weight, and with NaN where a cell says nothing."""
        groups = zip(self.level_coordinates, self.encoder.groups(table), strict=True)
        parts = [self.encoder.numbers(table).T, *(own.take(at, axis=0) for own, at in groups)]
        return np.concatenate(parts, axis=1)

    def emphasised(self) -> "AutoMetric":
        """The same coordinates, with each column weighed by the strength of its associations."""
        return replace(self, factors=self.factors * np.sqrt(self.strength))

    def level_distances(self) -> list[tuple[Levels, Floats]]:
        """The squared distances between the levels' coordinates, before any column's weight."""
        seen = (np.nan_to_num(own[:-1]) for own in self.level_coordinates)
        deltas = (cdist(own, own, "sqeuclidean") / LEVEL_DISTANCE**2 for own in seen)
        return list(zip(self.encoder.levels, deltas, strict=True))


def fit_auto(table: FeatureTable, options: TableOptions, rng: np.random.Generator) -> AutoMetric:
    sample = table.sample(FITTED_ROWS, rng)
    encoder, numbers = fit_feature_encoder(table, sample)
    groups = encoder.groups(sample)
    found = associate([*_quartiles(numbers), *groups], rng)

    split = len(numbers)
    profiles, signs = found.profiles[split:], found.group_evidence[split:]
    coordinates = tuple(map(_level_coordinates, encoder.levels, groups, profiles, signs))
    multimodal = np.pad(bimodality(numbers), (0, len(groups)))
    given = column_weights(table, options)
    # A column that is weighted up counts even with no sign of clusters.
    raised = np.clip(given / max(float(given.min()), 1) - 1, 0, 1)
    evidence = np.maximum(found.evidence, multimodal)
    least = np.clip(DOUBT_ROWS / sample.n_rows, LEAST_RELEVANCE, 1) if evidence.any() else 1
    spatial = ~few_valued(sample)
    spatial &= spatial.sum() <= SPATIAL_COLUMNS
    weights = np.clip(evidence + raised + spatial, least, 1)
    factors = np.sqrt(weights) * given
    strength = found.strength * evidence / (found.strength.max() or 1)
    strength = np.clip(strength + multimodal + raised, least, 1)
    metric = AutoMetric(
        encoder, coordinates, factors.astype(np.float32), evidence, strength.astype(np.float32)
    )
    offered = metric.coordinates(sample.sample(4 * MOST_DONORS, rng))
    complete_first = np.argsort(np.isnan(offered).sum(axis=1) + rng.random(len(offered)))
    metric = replace(metric, donors=np.nan_to_num(offered[complete_first[:MOST_DONORS]]))
    if offered.shape[1] > MOST_AXES:
        points = metric.encode(sample.sample(PROJECTED_ROWS, rng))
        return replace(metric, axes=principal_axes(points, MOST_AXES, rng))
    return metric


def _nearest_on_present(rows: Floats, donors: Floats, count: int) -> tuple[Integers, Floats]:
    """By the coordinates that each row has. Its own norm does not affect the order."""
    squared = np.square(donors).T

    def measure(block: Floats) -> Floats:
        present = block == block
        return present @ squared - 2 * np.where(present, block, 0) @ donors.T

    return nearest_by(measure, rows, len(donors), count)


def _quartiles(numbers: Floats) -> Integers:
    """Groups 0 to 3 by quartile, and 4 for missing."""
    cuts = quantiles(numbers, [0.25, 0.5, 0.75])
    # A cut at the largest value would put nothing above it.
    top = quantiles(numbers, [1])[0]
    cuts = np.where(cuts < top, cuts, np.nextafter(cuts, -np.inf))
    return np.where(np.isnan(numbers), 4, (numbers > cuts).sum(axis=0, dtype=np.int8))


def _level_coordinates(
    levels: Levels, groups: Integers, profiles: Floats, evidence: Floats
) -> Floats:
    """Classical scaling of the total variation between one column's groups."""
    counts = np.bincount(groups)
    shares = counts / counts.sum()
    delta, different = total_variation(profiles), matching(len(counts))
    delta += different * (MATCHING_SHARE * (shares @ delta @ shares) or 1)
    delta *= (shares @ different @ shares) / ((shares @ delta @ shares) or 1)
    # Weighted by the shares, the axes serve the levels that many rows have.
    points, variances = classical_scaling(delta, MOST_LEVEL_AXES, shares)
    kept = np.flatnonzero(variances > 1e-9)[::-1]
    coordinates = np.full((levels.n_groups + 1, len(kept)), np.nan, np.float32)
    coordinates[: len(counts)] = points[:, kept]
    missing = levels.lookup[MISSING]
    if missing < len(counts) and evidence[missing] < 1 and np.count_nonzero(counts) > 2:
        # Cells missing at random say nothing. In a column of one level they are the second.
        coordinates[missing] = np.nan
    return coordinates * np.float32(LEVEL_DISTANCE)
