"""An estimator's `X` as each kind of input that the methods take."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from clustering.data.columns import require_column
from clustering.data.edges import Edges, read_edges
from clustering.data.matrix import require_square
from clustering.data.parsing import read_column
from clustering.estimators.frames import array_cells, frame_cells, index_cells, is_frame
from clustering.options.table import CommonOptions

SQUARE_KINDS = ("distances", "similarities", "kernel")


class Input:
    """A DataFrame, or a two-dimensional array or sparse matrix."""

    def __init__(self, given: Any) -> None:
        self._given = given

    @cached_property
    def cells(self) -> pa.Table:
        return frame_cells(self._given) if is_frame(self._given) else array_cells(self._given)

    @property
    def has_header(self) -> bool:
        """False for a DataFrame that merely numbers its columns."""
        if not is_frame(self._given):
            return False
        names = self.cells.column_names
        return names != list(map(str, range(len(names))))

    def read(self, options: CommonOptions) -> tuple[pa.ChunkedArray, Any]:
        """The items' ids, and the cells, Edges or matrix that `options.kind` calls for."""
        if options.kind == "edges" and sparse.issparse(self._given):
            require_square(self._given.shape)
            return _positions(self._given.shape[0]), self._given
        if options.kind == "edges":
            edges = self._edges()
            return pa.chunked_array([edges.ids]), edges
        if options.kind in SQUARE_KINDS:
            return self._matrix(options.id_column)
        return self._ids(options.id_column), self.cells

    def _ids(self, id_column: str | None) -> pa.ChunkedArray:
        if id_column is None:
            return _positions(self.cells.num_rows)
        require_column(id_column, self.cells.column_names)
        return self.cells[id_column]

    def _edges(self) -> Edges:
        columns = self.cells.columns
        if not self.has_header:
            # An array with weights in it has made floats of the nodes' numbers.
            columns[:2] = map(_whole_if_possible, columns[:2])
        return read_edges(pa.table(columns, self.cells.column_names), self.has_header)

    def _matrix(self, id_column: str | None) -> tuple[pa.ChunkedArray, Any]:
        given = self._given
        if not is_frame(given) and id_column is None and given.dtype.kind in "biuf":
            return _positions(given.shape[0]), given
        cells, ids = self.cells, self._ids(id_column)
        if id_column is not None:
            cells = cells.drop_columns([id_column])
        elif hasattr(given, "iloc"):
            ids = index_cells(given)
        # Columns that are named after the rows need not be in their order.
        if sorted(names := list(map(str, ids.to_pylist()))) == sorted(cells.column_names):
            cells = cells.select(names)
        require_square(cells.shape)
        columns = [read_column(name, "numeric", cells[name]).values for name in cells.column_names]
        return ids, np.array(columns).T


def _positions(count: int) -> pa.ChunkedArray:
    return pa.chunked_array([np.arange(count)])


def _whole_if_possible(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.int64())
    return cells
