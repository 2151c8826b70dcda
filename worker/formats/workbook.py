"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from clustering.data.raw import RawTable
from clustering.data.values import as_text, value_cells
from clustering.errors import InputError, OptionError
from clustering.reporting import Notice, listing, suggestion
from worker.formats.head import HEAD_LINES
from worker.formats.layout import NOTE_ROWS, filled, find_layout, note_length, skipped_notice
from worker.formats.spec import ReadSpec, not_a_table

ROW = re.compile(rb'<row r="(\d{1,9})"')
# Nearly all sheets end before column Z, so only later columns are looked for.
LATE_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d')
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    RuntimeError,
    EOFError,
    OverflowError,
    UnicodeError,
)
LETTERS = 26
# A sheet with no more cells than this may be a cover, so a larger one is looked for after it.
COVER_CELLS = 12


def read_workbook(content: bytes, spec: ReadSpec) -> RawTable:
    try:
        _check_archive(content, spec)
        rows, warnings = _rows(CalamineWorkbook.from_filelike(io.BytesIO(content)), spec)
    except DAMAGE:
        raise InputError("unreadable_file", "The workbook is damaged or encrypted.") from None
    head = [list(map(as_text, row)) for row in rows[:HEAD_LINES]]
    if not any(map(filled, head)):
        raise InputError("empty_input", "The sheet is empty.")
    layout = find_layout(head, spec)
    names, rows = layout.names(spec), rows[layout.start :]
    tail = [list(map(as_text, row)) for row in rows[1:][-NOTE_ROWS:]]
    if spec.kind != "labelings" and (count := note_length(tail, layout.width)):
        rows = rows[:-count]
        warnings.append(skipped_notice("below the data", tail[-count:]))
    if not rows:
        raise InputError("empty_input", "The table has no rows.")
    columns = []
    for at, (name, values) in enumerate(zip(names, zip(*rows, strict=True), strict=True)):
        # A workbook has only floats, and 12.0 there is the id 12.
        written = spec.keeps(name, at)
        cells = [None if v == "" else as_text(v) if written else v for v in values]
        columns.append(value_cells(cells, written))
    return RawTable(
        pa.table(columns, names), (*warnings, *layout.warnings), layout.header is not None
    )


def _check_archive(content: bytes, spec: ReadSpec) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(pa.BufferReader(content)) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist():
            raise not_a_table()
        spec.check("max_input_bytes", sum(part.file_size for part in parts))
        for part in parts:
            if part.filename.startswith("xl/worksheets/") and part.filename.endswith(".xml"):
                markup = archive.read(part)
                n_rows = max(map(int, ROW.findall(markup)), default=0)
                n_columns = max(map(_column_number, set(LATE_COLUMN.findall(markup))), default=1)
                spec.check("max_cells", n_rows * n_columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * LETTERS**at for at, letter in enumerate(reversed(letters)))


def _rows(workbook: CalamineWorkbook, spec: ReadSpec) -> tuple[list[list[Any]], list[Notice]]:
    wanted = spec.options.sheet
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None and wanted not in names:
        raise OptionError(
            "unknown_sheet", f"The workbook has no sheet {wanted!r}. {suggestion(wanted, names)}"
        )
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    loaded = []
    for name in shown if wanted is None else [wanted]:
        loaded.append(sheet := workbook.get_sheet_by_name(name, load_merged_cells=False))
        if sheet.height * sheet.width > COVER_CELLS:
            break
    if not loaded:
        return [], []
    sheet = max(loaded, key=lambda sheet: sheet.height * sheet.width)
    spec.check_size(sheet.height - HEAD_LINES, sheet.width)
    others = [other for other in shown if other != sheet.name and wanted is None]
    message = f"Read the sheet {sheet.name!r}. Set sheet to read {listing(others)} instead."
    return sheet.to_python(), [Notice("other_sheets", message)] if others else []
