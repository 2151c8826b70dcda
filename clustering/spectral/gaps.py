"""Tells the gaps that categories leave in any table from gaps between clusters."""

from dataclasses import replace
from itertools import compress

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.distinct import distinct_rows
from clustering.data.table import FeatureTable
from clustering.distances.auto import AutoMetric
from clustering.distances.metric import Metric
from clustering.features.relevance import few_valued

# A few-valued column with less weight than this is taken for noise.
NOISE_WEIGHT = 0.5


def gapless(table: FeatureTable, metric: Metric) -> tuple[Metric, Integers | None]:
    """The metric for narrow graphs, and a number for each combination of its few-valued columns.

    However little they weigh, such columns part a narrow graph. If all are noise, they are dropped.
    """
    columns = [*table.numeric, *table.categorical]
    stepped = few_valued(table)
    if not stepped.any():
        return metric, None
    if isinstance(metric, AutoMetric):
        noise = metric.factors[stepped].max() ** 2 < NOISE_WEIGHT
        if noise and not stepped.all():
            return replace(metric, factors=metric.factors * ~stepped), None
    return metric, distinct_rows(
        FeatureTable(tuple(compress(columns, stepped)), table.n_rows)
    ).index


def parted_share(groups: Integers, labels: Integers, sample_weight: Floats) -> float:
    """The share of rows whose label is not the commonest in their group."""
    count = int(labels.max()) + 1
    joint = np.bincount(groups * count + labels, sample_weight, (groups.max() + 1) * count)
    return float(1 - joint.reshape(-1, count).max(axis=1).sum() / sample_weight.sum())
