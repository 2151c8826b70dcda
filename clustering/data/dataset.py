"""What a method is given: one of four kinds of input, whichever door it came through."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers, Mask, Weights
from clustering.data.parsing import is_opaque, read_numbers
from clustering.errors import InputError
from clustering.options.table import TableOptions
from clustering.reporting import Notice, listing


@dataclass(frozen=True, kw_only=True)
class Items:
    # The name of each row, node or item as it was written, or else its position from 0.
    ids: pa.ChunkedArray
    # The columns that were read. An array that is a matrix already has none.
    cells: pa.Table = field(default_factory=lambda: pa.table({}))
    # What the reader passed over or had to assume.
    warnings: tuple[Notice, ...] = ()

    def completed(self, options: TableOptions) -> TableOptions:
        """The options, with those that the data declares itself."""
        return options


@dataclass(frozen=True, kw_only=True)
class Table(Items):
    """Rows of features, whose `cells` are not yet typed."""

    # The mark shown by columns that are numbers already, or `numbers.EITHER_MARK`.
    decimal_mark: str | None = None
    # The columns that were a pandas index, and so are no features.
    index_columns: tuple[str, ...] = ()
    max_levels: int | None = None

    def completed(self, options: TableOptions) -> TableOptions:
        """Ordered categoricals are ordinal, unless the caller has said otherwise."""
        cells, declared = self.cells, options.declared_types()
        orders = {
            name: cells[name].combine_chunks().dictionary.drop_null().cast(pa.string()).to_pylist()
            for name, type in zip(cells.column_names, cells.schema.types, strict=True)
            if pa.types.is_dictionary(type) and type.ordered and not is_opaque(type)
            if declared.get(name, "ordinal") == "ordinal" and name not in self.index_columns
        }
        return replace(options, level_order=orders | (options.level_order or {}) or None)


@dataclass(frozen=True, kw_only=True)
class Matrix(Items):
    """Square, and dense or sparse. The method checks what else it needs of the values."""

    values: Weights
    # "distances", "kernel" or "similarities"; or "edges" for a sparse adjacency matrix.
    kind: str

    @property
    def is_metric(self) -> bool:
        """Whether it gives distances between the items, rather than the weights of a graph."""
        return self.kind in ("distances", "kernel")


@dataclass(frozen=True, kw_only=True)
class Edges(Items):
    """The rows as they were given: repeated pairs and self-loops are the method's to settle."""

    # For each row, int32 positions in `ids`, which are in order of first appearance.
    sources: Integers
    targets: Integers
    # The columns other than `source` and `target`.
    others: pa.Table

    def values(self, name: str) -> Floats:
        """A column as finite float64 numbers, which may be read-only."""
        require_edge_column(name, ["source", "target", *self.others.column_names])
        values = read_numbers(name, self.others[name])
        refuse_missing(name, np.isnan(values), "a finite number")
        return values

    def weights(self) -> Floats:
        """The `weight` column, or 1 for each row of a bare list of pairs."""
        return self.values("weight") if self.others.num_columns else np.ones(len(self.sources))


@dataclass(frozen=True, kw_only=True)
class Labelings(Items):
    # For each clustering, int32 labels from 0, with -1 for no vote.
    labels: dict[str, Integers]


# The inputs that give a distance or a weight to pairs of items.
Pairwise: TypeAlias = Table | Matrix | Edges
Dataset: TypeAlias = Pairwise | Labelings


def require_edge_column(name: str, present: list[str]) -> None:
    if name not in present:
        raise InputError(
            "missing_column", f"The edges need a column {name!r}, but have only {listing(present)}."
        )


def refuse_missing(name: str, missing: Mask, wanted: str) -> None:
    if missing.any():
        raise InputError(
            "invalid_cell", f"Column {name!r}, row {missing.argmax() + 1}: {wanted} is needed."
        )
