"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from clustering.data.raw import RawTable
from clustering.data.values import as_text, value_cells
from clustering.errors import InputError, LimitError, OptionError
from clustering.reporting import Notice, listing, suggestion
from worker.formats.head import HEAD_LINES
from worker.formats.layout import NOTE_ROWS, filled, find_layout, note_length, skipped_notice
from worker.formats.spec import ReadSpec, not_a_table

ROW = re.compile(rb' r="(\d{1,9})"')
# Nearly all sheets end before column Z, so only later columns are looked for.
LATE_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
# A cell that is only formatted is an empty element, and is not loaded.
FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>\s*<(?!/)')
# A rectangle of more cells than this is refused if it is this many times the size of the rows and
# columns that are in use.
CHEAP_CELLS, MOST_PADDING = 1_000_000, 30
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    RuntimeError,
    EOFError,
    OverflowError,
    UnicodeError,
    KeyError,
    ElementTree.ParseError,
)
LETTERS = 26
# A sheet with no more cells than this may be a cover, so a larger one is looked for after it.
COVER_CELLS = 12


def read_workbook(content: bytes, spec: ReadSpec) -> RawTable:
    try:
        with zipfile.ZipFile(pa.BufferReader(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise not_a_table()
            spec.check("max_input_bytes", sum(part.file_size for part in archive.infolist()))
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
            rows, warnings = _rows(workbook, archive, spec)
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


def _sheet_markups(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """The XML of each part that the workbook lists under a sheet's name."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {v for s in sheets if s.get("name") == name for k, v in s.items() if k.endswith("}id")}
    targets = [PurePosixPath(k.get("Target", "")).name.lower() for k in links if k.get("Id") in ids]
    return (archive.read(p) for p in archive.namelist() if PurePosixPath(p).name.lower() in targets)


def _check_rectangle(name: str, markup: bytes, spec: ReadSpec) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    n_rows = max(map(int, ROW.findall(markup)), default=0)
    n_columns = max(map(_column_number, set(LATE_COLUMN.findall(markup))), default=LETTERS)
    n_filled = markup.count(b"</v>") + markup.count(b"</is>")
    # These bounds clear nearly every sheet, without the slow search for each cell.
    if n_rows * n_columns <= min(max(CHEAP_CELLS, MOST_PADDING * n_filled), spec.limits.max_cells):
        return
    letters, digits = zip(*FILLED_CELL.findall(markup) or [(b"A", b"1")], strict=True)
    columns, rows = {_column_number(c): c.decode() for c in set(letters)}, set(map(int, digits))
    size = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1)
    if size <= CHEAP_CELLS:
        return
    spec.check("max_cells", size - HEAD_LINES * len(columns))
    if size > MOST_PADDING * len(rows) * len(columns):
        raise LimitError(
            "too_many_cells",
            f"The sheet {name!r} is nearly all empty, but reaches to row {max(rows):,} and column "
            f"{columns[max(columns)]}. Delete the stray cells far from its table.",
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * LETTERS**at for at, letter in enumerate(reversed(letters)))


def _rows(
    workbook: CalamineWorkbook, archive: zipfile.ZipFile, spec: ReadSpec
) -> tuple[list[list[Any]], list[Notice]]:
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
        for markup in _sheet_markups(archive, name):
            _check_rectangle(name, markup, spec)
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
