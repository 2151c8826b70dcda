"""Reads the `edges` kind: a row for each pair of nodes, with columns of values beside them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Floats, Integers
from clustering.data.parsing import read_column
from clustering.errors import InputError
from clustering.parallel import parallel_map
from clustering.reporting import listing

# What the columns of a list with no header are taken to be.
COLUMNS = ("source", "target", "weight")


@dataclass(frozen=True)
class Edges:
    """The rows as they were given: repeated pairs and self-loops are the method's to settle."""

    # The node names as written, in order of first appearance.
    ids: pa.Array
    # For each row, int32 positions in `ids`.
    sources: Integers
    targets: Integers
    # The columns other than `source` and `target`.
    others: pa.Table

    def values(self, name: str) -> Floats:
        """A column as finite float64 numbers, which may be read-only."""
        _require(name, self.others, [*COLUMNS[:2], *self.others.column_names])
        values = read_column(name, "numeric", self.others[name]).values
        _refuse_gaps(name, np.isnan(values), "a finite number")
        return values

    def weights(self) -> Floats:
        """The `weight` column, or 1 for each row of a bare list of pairs."""
        return self.values("weight") if self.others.num_columns else np.ones(len(self.sources))


def read_edges(cells: pa.Table, has_header: bool = True) -> Edges:
    if not has_header:
        if cells.num_columns not in (2, 3):
            raise InputError(
                "missing_column",
                f"Edges with no header need 2 or 3 columns ({listing(COLUMNS)}), "
                f"not {cells.num_columns}.",
            )
        cells = cells.rename_columns(COLUMNS[: cells.num_columns])
    ends = [_node_names(name, cells) for name in COLUMNS[:2]]
    if ends[0].type != ends[1].type:
        ends = [end.cast(pa.string()) for end in ends]
    return Edges(*_number_nodes(ends), cells.drop_columns(list(COLUMNS[:2])))


def _node_names(name: str, cells: pa.Table) -> pa.ChunkedArray:
    _require(name, cells, cells.column_names)
    names = cells[name]
    if pa.types.is_nested(names.type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not node names.")
    if pa.types.is_dictionary(names.type):
        names = names.cast(names.type.value_type)
    gaps = pc.is_null(names, nan_is_null=True)
    if pa.types.is_string(names.type):
        gaps = pc.or_kleene(gaps, pc.equal(names, ""))
    if pc.any(gaps).as_py():
        _refuse_gaps(name, gaps.to_numpy(), "a node name")
    return names if pa.types.is_integer(names.type) else names.cast(pa.string())


def _number_nodes(ends: list[pa.ChunkedArray]) -> tuple[pa.Array, Integers, Integers]:
    """Hash each column on its own thread, then merge the two much shorter lists of names."""
    columns = parallel_map(lambda end: pc.dictionary_encode(end).combine_chunks(), ends)
    codes = [column.indices.to_numpy() for column in columns]
    # Codes count up in order of appearance, so their running maximum finds each one's first row.
    places = [
        2 * np.searchsorted(np.maximum.accumulate(code), np.arange(code.max() + 1, dtype=np.int32))
        for code in codes
    ]
    order = np.argsort(np.concatenate([places[0], places[1] + 1]), kind="stable")
    names = pa.concat_arrays([column.dictionary for column in columns])
    merged = pc.dictionary_encode(names.take(order))
    nodes = np.empty(len(order), np.int32)
    nodes[order] = merged.indices.to_numpy()
    return merged.dictionary, nodes[codes[0]], nodes[len(places[0]) :][codes[1]]


def _require(name: str, cells: pa.Table, present: list[str]) -> None:
    if name not in cells.column_names:
        raise InputError(
            "missing_column", f"The edges need a column {name!r}, but have only {listing(present)}."
        )


def _refuse_gaps(name: str, gaps: Integers, wanted: str) -> None:
    if gaps.any():
        raise InputError(
            "invalid_cell", f"Column {name!r}, row {gaps.argmax() + 1}: {wanted} is needed."
        )
