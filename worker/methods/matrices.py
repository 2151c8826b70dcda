"""A raw as the core takes it: cells, edges or a square matrix, with the ids of its items."""

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.data.edges import read_edges
from clustering.data.matrix import finite_square, require_square
from clustering.data.raw import RawTable
from clustering.geometry.sources import Data
from clustering.options.table import CommonOptions
from clustering.parallel import cached_blocks, parallel_map


def read_data(raw: RawTable, options: CommonOptions) -> tuple[pa.ChunkedArray, Data]:
    if options.kind == "table":
        return raw.ids(options.id_column), raw.cells
    if options.kind == "edges":
        edges = read_edges(raw.cells, raw.has_header)
        return pa.chunked_array([edges.ids]), edges
    return read_matrix(raw, options)


def read_matrix(raw: RawTable, options: CommonOptions) -> tuple[pa.ChunkedArray, Floats]:
    """The items' ids and their finite square matrix, which is not yet known to be symmetric."""
    require_square(raw.cells.shape)
    columns, lines = raw.cells.columns, np.empty(raw.cells.shape)

    def fill(block: slice) -> None:
        for column, line in zip(columns[block], lines[block], strict=True):
            line[:] = column.to_numpy()

    parallel_map(fill, cached_blocks(*lines.shape))
    return raw.ids(options.id_column), finite_square(lines if raw.is_transposed else lines.T)[0]
