"""A table of features as the distances see it, and its distinct rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from clustering.arrays import Cells, Floats, Integers, Mask
from clustering.data.categories import MISSING
from clustering.data.column_types import Field
from clustering.parallel import blocks, parallel_map

# An odd multiplier with well-mixed bits: 2**64 over the golden ratio.
MIXER = np.uint64(0x9E3779B97F4A7C15)
HASHED_ROWS = 32_768


@dataclass(frozen=True)
class Column:
    """A field's cells.

    Categorical cells are int32 indices into the levels, or MISSING, or UNSEEN for a level that is
    new since the fit. All others are float64 with NaN for missing: an ordinal cell is its level's
    index, and a datetime is seconds since 1970.
    """

    field: Field
    values: Cells

    @property
    def missing(self) -> Mask:
        return self.values == MISSING if self.field.is_categorical else np.isnan(self.values)


@dataclass(frozen=True)
class FeatureTable:
    columns: tuple[Column, ...]
    n_rows: int

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(column.field for column in self.columns)

    @cached_property
    def numeric(self) -> list[Column]:
        """The columns that lie on a line: numeric, ordinal and datetime."""
        return [column for column in self.columns if not column.field.is_categorical]

    @cached_property
    def categorical(self) -> list[Column]:
        return [column for column in self.columns if column.field.is_categorical]

    def numbers(self) -> Floats:
        """The numeric columns as an (n_rows, p) matrix."""
        return np.array([column.values for column in self.numeric]).reshape(-1, self.n_rows).T

    def take(self, rows: slice | Integers) -> "FeatureTable":
        count = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        return FeatureTable(tuple(Column(c.field, c.values[rows]) for c in self.columns), count)

    def sample(self, most: int, rng: np.random.Generator) -> "FeatureTable":
        """At most `most` rows, drawn evenly and kept in order."""
        if self.n_rows <= most:
            return self
        return self.take(np.sort(rng.choice(self.n_rows, most, replace=False, shuffle=False)))


@dataclass(frozen=True)
class DistinctRows:
    """Equal rows are clustered once, so that all the copies share a label."""

    table: FeatureTable
    # How many input rows each distinct row stands for.
    sample_weight: Floats
    # For each input row, its distinct row.
    index: Integers


def weighted_sample(
    sample_weight: Floats, most: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """At most `most` rows, and weights for them that stand for all (Duffield, Lund, Thorup 2007).

    A row is drawn in proportion to its weight, and the weights are scaled so that the least is 1.
    """
    if len(sample_weight) <= most:
        return np.arange(len(sample_weight)), sample_weight
    keys = rng.random(len(sample_weight)) / sample_weight
    threshold = np.partition(keys, most)[most]
    chosen = np.flatnonzero(keys < threshold)
    return chosen, np.maximum(sample_weight[chosen] * threshold, 1)


def distinct_rows(table: FeatureTable) -> DistinctRows:
    """Group rows by a 64-bit hash, in order of first appearance.

    The chance that any two of a million different rows collide is 3 in 100 million.
    """
    parts = parallel_map(lambda rows: _hashes(table.take(rows)), blocks(table.n_rows, HASHED_ROWS))
    hashes = np.concatenate(parts)
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return DistinctRows(table, np.ones(table.n_rows), np.arange(table.n_rows))
    index = pa.array(hashes).dictionary_encode().indices.to_numpy()
    first = np.flatnonzero(np.diff(np.maximum.accumulate(index), prepend=-1))
    return DistinctRows(table.take(first), np.bincount(index).astype(float), index)


def _hashes(table: FeatureTable) -> Integers:
    hashes = np.zeros(table.n_rows, np.uint64)
    for column in table.columns:
        # Adding zero makes floats of codes, and 0.0 of -0.0.
        bits = (column.values + 0.0).view(np.uint64)
        hashes ^= bits
        hashes ^= hashes >> np.uint64(32)
        hashes *= MIXER
        hashes ^= hashes >> np.uint64(29)
        hashes *= MIXER
    return hashes
