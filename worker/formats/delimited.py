"""CSV and its kin. Types are chosen on the first lines, and Arrow then parses the whole, once."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clustering.data.arrow import without_empty_text
from clustering.data.numbers import EITHER_MARK, shown_mark
from clustering.data.raw import RawTable
from clustering.data.text import is_missing_value
from clustering.errors import InputError, LimitError
from worker.formats.head import LINE, Head, read_head
from worker.formats.layout import NOTE_ROWS, filled, find_layout, note_length, skipped_notice
from worker.formats.spec import ReadSpec, count_byte
from worker.formats.tidying import blank_notice, blank_rows, unanswered_rows
from worker.settings import MEGABYTE

CATEGORIES = pa.dictionary(pa.int32(), pa.string())
# Each block costs a little for every column, so a wide table gets larger ones.
BLOCK_BYTES_PER_COLUMN = 8192
TAIL_BYTES = 4096
MARKED_CELLS = 200
# Parsed, a blank line takes about this many bytes, and 8 more for each column. Text that is mostly
# blank lines may take this many in all. Their number is estimated from evenly spaced windows.
BLANK_LINE_BYTES, MOST_BLANK_BYTES = 40, 256 * MEGABYTE
WINDOWS, WINDOW_BYTES = 32, 4096
# What R, databases and spreadsheets write for a missing number, perhaps first far down a file.
USUAL_NULLS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "?")
# Cells that Arrow reads as floats, by decimal mark. A leading zero makes a code.
PLAIN = {
    mark: re.compile(rf" *[-+]?(?:0|[1-9][0-9]*){fraction}(?:[eE][-+]?[0-9]+)? *")
    for mark, fraction in (
        ("point", r"(?:\.[0-9]+)?"),
        ("comma", "(?:,[0-9]+)?"),
        (EITHER_MARK, ""),
    )
}


def read_delimited(content: bytes, spec: ReadSpec) -> RawTable:
    head = read_head(content, spec)
    if not any(map(filled, head.rows)):
        raise InputError("empty_input", "The file starts with nothing but blank lines.")
    layout = find_layout(head.rows, spec, head.delimiter)
    names, start = layout.names(spec), head.offsets[layout.start]
    warnings, blanks = list(layout.warnings), f' \t\r\n"{head.delimiter}'.encode()
    if spec.kind != "labelings" and _is_mostly_blank(content, layout.width, blanks):
        # A spreadsheet may write all its unused rows below the data.
        last = LINE.match(content, len(content.rstrip(blanks)))
        end = last.end() if last else len(content)
        if count := content.count(b"\n", end) or content.count(b"\r", end):
            warnings.append(blank_notice(count))
        content = content[:end]
    if _is_mostly_blank(content, layout.width, blanks):
        raise LimitError("too_many_rows", "The file is nearly all blank lines. Remove them.")
    stop, notes = _end_of_data(content, start, head.delimiter, layout.width, spec)
    if stop <= start:
        raise InputError("empty_input", "The table has no rows.")
    sample = [row for row in head.rows[layout.start :] if len(row) == layout.width]
    mark = spec.options.decimal_mark or _decimal_mark(sample, head, spec, names)
    body = DataLines(content, start, stop, head.delimiter, names)
    cells = body.read(sample, mark or "point", spec)
    if spec.kind == "table" and body.may_mistake_empty_lines(cells):
        with_lines, body = cells.num_rows, replace(body, skips_empty_lines=True)
        cells = body.read(sample, mark or "point", spec)
        if with_lines > cells.num_rows:
            warnings.append(blank_notice(with_lines - cells.num_rows))
    if head.is_spaced:
        cells = pa.table([cells.column(0), *map(_unspaced, cells.columns[1:])], names)
    if notes:
        warnings.append(skipped_notice("below the data", notes))
    has_header = layout.header is not None
    return RawTable(cells, tuple(warnings), has_header, delimiter=head.delimiter, decimal_mark=mark)


@dataclass(frozen=True)
class DataLines:
    content: bytes
    start: int
    stop: int
    delimiter: str
    names: list[str]
    skips_empty_lines: bool = False

    def may_mistake_empty_lines(self, cells: pa.Table) -> bool:
        """Whether a line of no characters would be kept, like a row of empty cells."""
        blank = blank_rows(cells)
        if blank is None or not unanswered_rows(cells, blank).any():
            return False
        return self._has_any(("\n\n", "\n\r", "\r\r"))

    def read(self, sample: list[list[str]], mark: str, spec: ReadSpec) -> pa.Table:
        quoted = self.content.find(b'"', self.start, self.stop) >= 0
        limits, width = spec.limits, len(self.names)
        if self.stop - self.start > min(limits.max_rows, limits.max_cells // width):
            # The count may include a header, titles and line breaks in cells: the table's own
            # size is checked too. This refuses one that is far too large before it is built.
            lines = count_byte(self.content, b"\n") or count_byte(self.content, b"\r")
            in_cells = count_byte(self.content, b'"') // 2 if quoted else 0
            spec.check_size(max(lines - in_cells, lines // 10) * 9 // 10 - len(sample), width)
        types, nulls = self._types(sample, mark, spec)
        table = None
        with suppress(pa.ArrowInvalid):
            table = self._parse(types, quoted, mark, nulls)
        # Only as text can a row of NA be told from a blank line.
        if table is None or (blank_rows(table) is not None and self._has_any(nulls)):
            table = self._parse_as_text(types, quoted)
        if quoted and self._has_line_breaks(table):
            self._refuse_faulty_line()
        return table

    def _types(
        self, sample: list[list[str]], mark: str, spec: ReadSpec
    ) -> tuple[dict[str, pa.DataType], set[str]]:
        """The type of each column, and the words that stand for a missing number."""
        columns = list(zip(*sample, strict=True)) or [()] * len(self.names)
        types, nulls = {}, set(USUAL_NULLS)
        for at, (name, cells) in enumerate(zip(self.names, columns, strict=True)):
            others = set(filterfalse(PLAIN[mark].fullmatch, cells))
            numbers = len(others) < len(set(cells)) and not spec.keeps(name, at)
            if numbers and all(map(is_missing_value, others)):
                types[name] = pa.float64()
                nulls |= {word for word in others if word.strip()}
            else:
                repeats = 2 * len(set(cells)) <= len(cells)
                types[name] = CATEGORIES if repeats and spec.may_encode(name) else pa.string()
        return types, nulls

    def _parse_as_text(self, types: dict[str, pa.DataType], quoted: bool) -> pa.Table:
        """For a file with a surprise past its first lines, such as a word among numbers."""
        types = {name: pa.string() if t == pa.float64() else t for name, t in types.items()}
        try:
            return self._parse(types, quoted, careful=True)
        except pa.ArrowInvalid:
            self._refuse_faulty_line()
            raise InputError("unreadable_file", "A line of the file is too long to read.") from None

    def _parse(
        self,
        types: dict[str, pa.DataType],
        quoted: bool,
        mark: str = "point",
        nulls: Iterable[str] = (),
        careful: bool = False,
    ) -> pa.Table:
        """`nulls` are the words for a missing number, which stay as they are in text columns."""
        size = self.stop - self.start
        block = max(MEGABYTE, BLOCK_BYTES_PER_COLUMN * len(types)) * (16 if careful else 1)
        table = pyarrow.csv.read_csv(
            pa.py_buffer(self.content).slice(self.start, size),
            pyarrow.csv.ReadOptions(
                use_threads=size > block and not careful,
                block_size=min(block, 1024 * MEGABYTE),
                column_names=self.names,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=quoted,
                ignore_empty_lines=self.skips_empty_lines,
                invalid_row_handler=self._skip_if_blank if careful else None,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=["", " ", *nulls],
                decimal_point="." if mark == "point" else ",",
            ),
        )
        return without_empty_text(table)

    def _has_any(self, words: Iterable[str]) -> bool:
        return any(self.content.find(word.encode(), self.start) >= 0 for word in words)

    def _skip_if_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(f" \t{self.delimiter}") else "skip"

    def _has_line_breaks(self, table: pa.Table) -> bool:
        """Whether any cell runs over lines, as it would after a quote that is never closed."""
        outside = self.content.count(b"\n", 0, self.start) + self.content.count(b"\n", self.stop)
        return count_byte(self.content, b"\n") - outside > table.num_rows

    def _refuse_faulty_line(self) -> None:
        """Name the first line whose quotes or number of cells is wrong, if one is."""
        delimiter, width = self.delimiter, len(self.names)
        lines = (line[0].decode() for line in LINE.finditer(self.content, self.start, self.stop))
        reader = csv.reader(lines, delimiter=delimiter, strict=True)
        before = number = len(LINE.findall(self.content, 0, self.start))
        try:
            for row in reader:
                if len(row) != width and "".join(row).strip():
                    fault = f"{len(row)} cell{'s' * (len(row) > 1)}, not {width}"
                    hint = " Quote any cell that holds it, or set delimiter." * (len(row) > width)
                    fault += f", with {delimiter!r} as the delimiter"
                    raise InputError("ragged_rows", f"Line {number + 1} has {fault}.{hint}")
                number = before + reader.line_num
        except csv.Error:
            message = f"Line {number + 1} has a quote that does not close with its cell."
            raise InputError("unclosed_quote", message) from None


def _decimal_mark(
    sample: list[list[str]], head: Head, spec: ReadSpec, names: list[str]
) -> str | None:
    """What the first numbers show. Semicolons suggest a decimal comma, but do not prove one."""
    places = [at for at, name in enumerate(names) if not spec.keeps(name, at)]
    marked = [row[at] for row in sample for at in places if "." in row[at] or "," in row[at]]
    mark = shown_mark(marked[:MARKED_CELLS])
    return mark or (EITHER_MARK if head.delimiter == ";" else None)


def _is_mostly_blank(content: bytes, width: int, blanks: bytes) -> bool:
    """Whether nine lines in ten hold only `blanks`, and would take much memory as rows."""
    most = MOST_BLANK_BYTES / (BLANK_LINE_BYTES + 8 * width)
    if len(content) < most:
        return False
    size = max(WINDOW_BYTES, 8 * width)
    starts = range(0, len(content), max(size, len(content) // WINDOWS))
    # A window's first and last lines may be cut.
    lines = [line for at in starts for line in content[at : at + size].splitlines()[1:-1]]
    n_blank = sum(not line.strip(blanks) for line in lines)
    return n_blank > 0.9 * len(lines) and n_blank * starts.step / size > most


def _end_of_data(
    content: bytes, start: int, delimiter: str, width: int, spec: ReadSpec
) -> tuple[int, list[list[str]]]:
    """Where the last row ends, and the notes below it."""
    base = max(start, len(content) - TAIL_BYTES)
    text = content[base:]
    data = text.rstrip(b" \r\n\x1a")
    # Spaces that end the last cell are part of it.
    last = LINE.match(text, len(data)) if data else None
    lines = LINE.findall(text[: last.end()] if last and not last[0].strip() else data)
    tail = lines[1:][-NOTE_ROWS:] if spec.kind != "labelings" else []
    rows = [next(csv.reader([line.decode()], delimiter=delimiter), []) for line in tail]
    # A lone quote shows that these lines are the end of one cell.
    count = 0 if any(line.count(b'"') % 2 for line in tail) else note_length(rows, width)
    return base + sum(map(len, lines[: len(lines) - count])), rows[len(rows) - count :]


def _unspaced(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells if cells.type == pa.float64() else pc.utf8_ltrim(cells.cast(pa.string()), " ")
