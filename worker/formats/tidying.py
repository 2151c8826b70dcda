"""Takes out of a saved table what is not data: blank rows and columns, headers, totals."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Mask
from clustering.data.numbers import is_number
from clustering.data.raw import RawTable
from clustering.data.text import is_missing_value, is_text
from clustering.data.values import as_text
from clustering.reporting import Notice
from worker.formats.spec import ReadSpec

TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|totaal|totale", re.IGNORECASE)
# With fewer columns, a row that lacks half of its cells is nothing unusual.
SPARSE_COLUMNS = 4


def tidy_grid(raw: RawTable, spec: ReadSpec) -> RawTable:
    """For text files and workbooks, which people edit. In the other formats, all rows are data."""
    # Among labelings, a blank row is an item with no votes.
    if spec.kind != "labelings" and (blank := blank_rows(raw.cells)) is not None:
        kept = unanswered_rows(raw.cells, blank) if spec.kind == "table" else np.zeros_like(blank)
        if count := int(np.count_nonzero(kept)):
            message = f"Other rows lack many cells, so {count:,} with no cell at all were kept."
            raw = raw.changed(raw.cells, "blank_rows", message)
        if count := int(np.count_nonzero(blank & ~kept)):
            cells, notice = raw.cells.filter(~blank | kept), blank_notice(count)
            raw = raw.changed(cells, notice.code, notice.message)
    if not raw.cells.num_rows:
        return raw
    if raw.has_header and (repeats := _header_rows(raw.cells)) is not None:
        message = f"The header is repeated in {np.count_nonzero(repeats):,} rows, passed over."
        raw = raw.changed(raw.cells.filter(~repeats), "repeated_header", message)
    if spec.is_matrix and spec.options.header is None:
        raw = _with_numbered_header(raw)
    if spec.kind in ("table", "edges") and raw.cells.num_rows > 2 and _ends_in_total(raw.cells):
        cells = raw.cells.slice(0, raw.cells.num_rows - 1)
        raw = raw.changed(cells, "total_row", "The last row is a total, and was passed over.")
    return _without_padding(raw)


def blank_rows(cells: pa.Table) -> Mask | None:
    """Which rows have no cell, if any does."""
    columns = cells.columns
    if not all(column.null_count for column in columns):
        return None
    blank = np.logical_and.reduce([column.is_null().to_numpy() for column in columns])
    return blank if blank.any() else None


def unanswered_rows(cells: pa.Table, blank: Mask) -> Mask:
    """Which blank rows are data and not spacers: those between rows, if another row lacks half
    of its cells.
    """
    kept, others = np.zeros_like(blank), np.flatnonzero(~blank)
    columns = [column for column in cells.columns if column.null_count < len(column)]
    if len(columns) >= SPARSE_COLUMNS:
        missing = np.zeros(len(blank), np.int32)
        for column in columns:
            missing += column.is_null().to_numpy()
        # A total lacks cells too, which show nothing.
        judged = others[:-1] if _ends_in_total(cells.slice(0, others[-1] + 1)) else others
        if (2 * missing[judged] >= len(columns)).any():
            kept[others[0] : others[-1]] = blank[others[0] : others[-1]]
    return kept


def blank_notice(count: int) -> Notice:
    return Notice("blank_lines", f"Blank lines are not rows, so {count:,} were passed over.")


def _header_rows(cells: pa.Table) -> Mask | None:
    """Which rows repeat the header, as in files that were joined end to end."""
    named = [n for n in cells.column_names if not n.startswith("Unnamed: ")]
    words = [name for name in named if not is_number(name)]
    if not words or not all(is_text(cells[name].type) for name in words):
        return None
    same = np.ones(cells.num_rows, bool)
    for name in named:
        column = cells[name] if is_text(cells[name].type) else cells[name].cast(pa.string())
        same &= pc.is_in(column, pa.array([name, f"\ufeff{name}"])).to_numpy()
        if not same.any():
            return None
    return same


def _with_numbered_header(raw: RawTable) -> RawTable:
    """If a matrix has one row too many, a first row of distinct integers is its header."""
    cells = raw.cells
    if not raw.has_header and cells.num_rows == cells.num_columns + 1:
        names = [as_text(column[0].as_py()) for column in cells.columns]
        if all(map(str.isdecimal, names)) and len(set(names)) == len(names):
            return replace(raw, cells=cells.slice(1).rename_columns(names), has_header=True)
    return raw


def _ends_in_total(cells: pa.Table) -> bool:
    """Whether the last row is numbers and the word "Total", which no other row has."""
    texts = [column for column in cells.columns if is_text(column.type)]
    words = [(column, word) for column in texts if (word := column[-1].as_py())]
    words = [(column, w) for column, w in words if not (is_number(w) or is_missing_value(w))]
    if len(words) != 1 or cells.num_columns == 1 or not TOTAL.fullmatch(words[0][1].strip()):
        return False
    column, word = words[0]
    return pc.sum(pc.equal(column, word)).as_py() == 1


def _without_padding(raw: RawTable) -> RawTable:
    """Drop the columns that have neither a name nor a cell."""
    cells = raw.cells
    kept = [
        name
        for name, column in zip(cells.column_names, cells.columns, strict=True)
        if column.null_count < len(column) or (raw.has_header and not name.startswith("Unnamed"))
    ]
    if len(kept) in (0, cells.num_columns) or (not raw.has_header and cells.num_rows == 1):
        return raw
    return replace(raw, cells=cells.select(kept))
