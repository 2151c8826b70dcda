"""A table of features as the distances see it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.arrays import Cells, Floats, Integers, Mask
from clustering.data.categories import MISSING
from clustering.data.column_types import Field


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
