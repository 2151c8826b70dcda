"""Tables in the formats that users download."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clustering.arrays import Floats
from clustering.data.text import is_text

# A spreadsheet runs a cell that starts like this as a formula.
FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"  # noqa: RUF001
# Except a number, which must stay as it is for joins to work, and a lone dash.
NUMBER = r"^ *([-+][$€£]?[0-9.,]+([eE][-+]?[0-9]+)? ?[%€]?|-) *$"


def as_csv(rows: pa.Table, delimiter: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    header = io.StringIO()
    names = _inert(pa.chunked_array([rows.column_names], pa.string())).to_pylist()
    # With this line end, a name that holds either of its characters is quoted.
    csv.writer(header, delimiter=delimiter, lineterminator="\r\n").writerow(names)
    columns = [_inert(column) if is_text(column.type) else column for column in rows.columns]
    buffer = pa.BufferOutputStream()
    buffer.write(f"{header.getvalue()[:-2]}\n".encode())
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=16_384)
    pyarrow.csv.write_csv(pa.table(columns, rows.column_names), buffer, options)
    return buffer.getvalue().to_pybytes()


def as_parquet(rows: pa.Table) -> bytes:
    import pyarrow.parquet

    buffer = io.BytesIO()
    # Trying to make a dictionary of ids or coordinates would take most of the time.
    repeating = [f.name for f in rows.schema if is_text(f.type) or f.name == "label"]
    pyarrow.parquet.write_table(rows, buffer, use_dictionary=repeating)
    return buffer.getvalue()


def array_table(name: str, ids: pa.ChunkedArray, array: Floats) -> pa.Table:
    """Beside `id`, an "embedding" has columns x1, x2 and so on, and a "matrix" one for each id."""
    names = [f"x{at + 1}" for at in range(array.shape[1])]
    if name == "matrix":
        names = list(map(str, ids.to_pylist()))
    columns = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(array.T)]
    return pa.table([ids, *columns], ["id", *names])


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = cells.cast(pa.string())
    formulas = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(formulas).as_py():
        return cells
    formulas = pc.and_not(formulas, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(formulas, pc.binary_join_element_wise("'", cells, ""), cells)
