"""Reads the `edges` kind: a row for each pair of nodes, with columns of values beside them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Integers
from clustering.data.dataset import Edges, refuse_missing, require_edge_column
from clustering.errors import InputError
from clustering.parallel import parallel_map
from clustering.reporting import listing

# What the columns of a list with no header are taken to be.
COLUMNS = ("source", "target", "weight")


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
    ids, sources, targets = _number_nodes(ends)
    others = cells.drop_columns(list(COLUMNS[:2]))
    return Edges(ids=pa.chunked_array([ids]), sources=sources, targets=targets, others=others)


def _node_names(name: str, cells: pa.Table) -> pa.ChunkedArray:
    require_edge_column(name, cells.column_names)
    names = cells[name]
    if pa.types.is_nested(names.type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not node names.")
    if pc.any(missing := pc.is_null(names, nan_is_null=True)).as_py():
        refuse_missing(name, missing.to_numpy(), "a node name")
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
