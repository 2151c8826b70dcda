"""A sheet as the core takes it: cells, edges or a square matrix, with the ids of its items."""

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.data.edges import read_edges
from clustering.data.matrix import finite_square, require_square
from clustering.geometry.sources import Data
from clustering.options.table import CommonOptions
from clustering.parallel import cached_blocks, parallel_map
from worker.formats.sheet import RawTable


def read_data(sheet: RawTable, options: CommonOptions) -> tuple[pa.ChunkedArray, Data]:
    if options.kind == "table":
        return sheet.ids(options.id_column), sheet.cells
    if options.kind == "edges":
        edges = read_edges(sheet.cells, sheet.has_header)
        return pa.chunked_array([edges.ids]), edges
    return read_matrix(sheet, options)


def read_matrix(sheet: RawTable, options: CommonOptions) -> tuple[pa.ChunkedArray, Floats]:
    """The items' ids and their finite square matrix, which is not yet known to be symmetric."""
    require_square(sheet.cells.shape)
    columns, lines = sheet.cells.columns, np.empty(sheet.cells.shape)

    def fill(block: slice) -> None:
        for column, line in zip(columns[block], lines[block], strict=True):
            line[:] = column.to_numpy()

    parallel_map(fill, cached_blocks(*lines.shape))
    return sheet.ids(options.id_column), finite_square(lines if sheet.is_transposed else lines.T)[0]
