"""Where the table lies among the first and last rows of a grid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from clustering.reporting import Notice, listing
from worker.formats.grid import REMARK, FirstRows, Row, filled, is_value
from worker.formats.spec import ReadSpec

# How far up a note below the table is looked for.
NOTE_ROWS = 6


@dataclass(frozen=True)
class Layout:
    # One for each column, or None if there is no header.
    header: list[str] | None
    width: int
    # The first row of data, counted from 0.
    start: int
    warnings: tuple[Notice, ...] = ()

    def names(self, spec: ReadSpec) -> list[str]:
        return spec.column_names(self.header or spec.position_names(self.width))


def find_layout(rows: Sequence[Row], spec: ReadSpec, delimiter: str = "") -> Layout:
    """Judge the first rows of a file, of which one at least is not blank."""
    grid = FirstRows(rows, spec)
    top = grid.table_top()
    header, start = grid.header_at(top)
    if header is None:
        # With no header to mark the start, only what cannot be data is passed over.
        top = grid.first(lambda at: not grid.is_remark(at))
        header, start = grid.header_at(top)
    if header is None and spec.is_labelings and not any(map(filled, rows[:top])):
        start = 0
    skipped = [row for row in rows[:start] if filled(row) and row is not header]
    warnings = [skipped_notice("above the data", skipped)] if skipped else []
    if header is None:
        if spec.options.header is None and grid.could_be_header(top):
            warnings.append(Notice("no_header", "The first row was read as data, not as names."))
        return Layout(None, len(rows[top]), start, tuple(warnings))
    names = grid.aligned(header, start, delimiter)
    return Layout(names, len(names), start, tuple(warnings))


def has_names_first(rows: Sequence[Row], spec: ReadSpec) -> bool:
    """Whether the first of a program's rows, which have no titles, names the columns."""
    return FirstRows(rows, spec).names_columns(0, presume=False)


def note_length(rows: Sequence[Row], width: int) -> int:
    """How many of a file's last rows are notes: lone words below a blank row, or remarks."""
    length = 0
    for count, row in enumerate(reversed(rows[-NOTE_ROWS:]), start=1):
        cells = filled(row)
        lone = len(cells) == 1 and row[0].strip() and (len(row) < width or width > 2)
        if cells and not (lone and not is_value(cells[0]) and re.search(r"[ `#+]", cells[0])):
            break
        if not cells or (len(row) < width and REMARK.match(cells[0])):
            length = count
    return length if any(map(filled, rows[len(rows) - length :])) else 0


def skipped_notice(where: str, rows: Sequence[Row]) -> Notice:
    starts = [" ".join(filled(row))[:40] for row in rows if filled(row)]
    return Notice("skipped_lines", f"Passed over {where}: {listing(starts, 3)}.")
