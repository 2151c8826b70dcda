"""Tells the gaps that categories leave in any table from gaps between clusters."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.distances.auto import AutoMetric
from clustering.distances.metric import Metric
from clustering.table.columns import Column, Table
from clustering.table.distinct import distinct_rows

# A numeric column with no more values than this leaves gaps as a category does.
FEW_VALUES = 12
COUNTED_ROWS = 200
# Scaled down this far, a column's gaps are too small to part a narrow graph.
NEGLIGIBLE_FACTOR = 0.25


def category_groups(table: Table, metric: Metric) -> Integers | None:
    """Numbers each combination of the few-valued columns, or None if the metric feels none."""
    columns = [*table.numeric, *table.categorical]
    if isinstance(metric, AutoMetric):
        columns = [c for c, f in zip(columns, metric.factors, strict=True) if f > NEGLIGIBLE_FACTOR]
    stepped = tuple(column for column in columns if _is_stepped(column))
    return distinct_rows(Table(stepped, table.n_rows)).index if stepped else None


def parted_share(groups: Integers, labels: Integers, masses: Floats) -> float:
    """The share of rows whose label is not the commonest in their group."""
    count = int(labels.max()) + 1
    joint = np.bincount(groups * count + labels, masses, (groups.max() + 1) * count)
    return float(1 - joint.reshape(-1, count).max(axis=1).sum() / masses.sum())


def _is_stepped(column: Column) -> bool:
    some = column.values[:: -(-len(column.values) // COUNTED_ROWS)]
    return column.field.is_categorical or len(np.unique(some)) <= min(FEW_VALUES, len(some) // 2)
