"""Where the header and the data lie among the first and last rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise

from clustering.data.dates import is_date
from clustering.data.inference import YEARS
from clustering.data.numbers import is_number
from clustering.data.text import is_missing_value
from clustering.reporting import Notice, listing
from worker.formats.spec import ReadSpec

Row = Sequence[str]

# How far down a header is looked for.
TITLE_ROWS = 30
# Whether a column holds values or words is judged on this many rows.
TYPED_ROWS = 5
REMARK = re.compile(r"#|```|\+--|\(\d+ rows?\b")
# What database shells and Markdown draw under a header.
RULE = re.compile(r"\s*[-+:|]*---[-+:|]*\s*")
# How a comment starts above a list of edges.
COMMENT = re.compile(r"[#%]( |$)")
# A survey tool puts the question and its code under each name; pandas has levels of names.
HEADER_ROWS = 3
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


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _counts_up(cells: Row) -> bool:
    whole = all(cell.strip().isdecimal() and len(cell) < 10 for cell in cells)
    return whole and all(int(b) - int(a) == 1 for a, b in pairwise(cells))


class FirstRows:
    def __init__(self, rows: Sequence[Row], spec: ReadSpec) -> None:
        self.rows, self.spec, self.known = rows, spec, spec.spellings()
        self.used = [at for at, row in enumerate(rows) if filled(row)]
        if spec.kind == "edges":
            self.used = list(dropwhile(self._is_comment, self.used)) or self.used
        lengths = Counter(len(rows[at]) for at in self.used)
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        full = [rows[at] for at in self.used if len(rows[at]) == self.width]
        self.body = (full[1:] or full)[-TYPED_ROWS:]
        self.columns = [
            [c for c in cs if not is_missing_value(c)] for cs in zip(*self.body, strict=True)
        ]

    @cached_property
    def holds_values(self) -> list[bool]:
        """For each column, whether it holds numbers or dates rather than words."""
        return [2 * sum(map(is_value, cells)) > len(cells) for cells in self.columns]

    def first(self, test: Callable[[int], bool]) -> int:
        return next((at for at in self.used[:TITLE_ROWS] if test(at)), self.used[0])

    def is_remark(self, at: int) -> bool:
        row = self.rows[at]
        if len(row) == 1 and self.width > 2:
            return not is_value(row[0])
        lone = len(filled(row)) == 1 and self.width > 1 and not is_value(filled(row)[0])
        apart = lone and at + 1 not in self.used and self.spec.kind != "labelings"
        return apart or (len(row) != self.width and bool(REMARK.match(row[0])))

    def table_top(self) -> int:
        """The first row that is as full as a header would be, past any titles."""
        if self.spec.options.header is False:
            return self.used[0]
        half = sum(map(bool, self.columns)) / 2

        def is_full(at: int) -> bool:
            row = self.rows[at]
            # The corner is blank above an index or row names.
            count = len(filled(row)) + (not row[0].strip() and all(row[1:]))
            return len(row) >= self.width >= count > half

        top = self.first(is_full)
        # In a narrow table, lines such as "Exported by,Sam" are as full as the header.
        after_blank = self.first(lambda at: at > top and at - 1 not in self.used)
        if after_blank > top and is_full(after_blank) and self._is_key_and_value(top, after_blank):
            values, words = self._values_and_words(after_blank)
            if words and not values and self.rows[after_blank] != self.rows[top]:
                return after_blank
        if self._values_and_words(top)[0] and any(
            self._values_and_words(at)[0] for at in range(top)
        ):
            # It is a full row of data among sparse ones.
            return self.used[0]
        return top

    def header_at(self, top: int) -> tuple[Row | None, int]:
        """The header, if the row `top` begins one, and the row at which the data starts."""
        if not self.names_columns(top, self.spec.presumes_header):
            return None, top
        start, later = top + 1, self.used[:-1]
        while start < top + HEADER_ROWS and start in later and self._continues_header(start):
            start += 1
        header = max(self.rows[top:start], key=self._header_score)
        # Below levels of names, pandas puts the name of its index in a row of its own.
        levels = start > top + 1 and not header[0].strip() and start in later
        return header, start + (levels and filled(self.rows[start]) == [self.rows[start][0]])

    def could_be_header(self, at: int) -> bool:
        """Whether the user should hear that this first row was read as data."""
        row = list(self.rows[at])
        if self.spec.kind != "edges":
            return not self.spec.is_matrix
        return row == ["0", "1", "2"] or not (self._has_node(at) or any(map(is_value, row)))

    def _has_node(self, at: int) -> bool:
        """Whether one of a row's first two cells recurs as the end of an edge."""
        row = self.rows[at]
        ends = {cell for other in self.rows[at + 1 :] if other != row for cell in other[:2]}
        return not ends.isdisjoint(filled(row[:2]))

    def _is_comment(self, at: int) -> bool:
        return bool(COMMENT.match(self.rows[at][0])) and not self._header_score(self.rows[at])[0]

    def _continues_header(self, at: int) -> bool:
        """Whether a row holds units below the names, or names below their groups."""
        row = self.rows[at]
        if all(map(RULE.fullmatch, filled(row))):
            return True
        values, words = self._values_and_words(at)
        if values or not any(self.holds_values) or self.spec.kind == "labelings":
            return False
        # A dash stands for "no unit".
        units = words + sum(cell.strip() == "-" for cell in row)
        named = words and self._header_score(row)[0] > self._header_score(self.rows[at - 1])[0]
        return bool(named) or words > 1 or units == len(filled(row)) < self.width

    def _header_score(self, row: Row) -> tuple[int, int]:
        """How many of the caller's names a row has, and how many distinct cells."""
        cells = {cell.strip().casefold() for cell in filled(row)}
        return sum(c in self.known and not is_number(c) for c in cells), len(cells)

    def names_columns(self, at: int, presume: bool) -> bool:
        spec, row = self.spec, self.rows[at]
        if spec.options.header is not None:
            return spec.options.header
        # Among edges, a single known name may be a node's.
        if self._header_score(row)[0] > (1 if spec.kind == "edges" else 0):
            return True
        if spec.kind == "edges" and self._has_node(at):
            return False
        if not any(map(is_value, row)) and any(self.holds_values):
            return self._values_and_words(at)[1] > 0 or (presume and len(row) != self.width)
        values, words = self._values_and_words(at)
        if spec.is_matrix:
            below = self.rows[at + 1] if at + 1 < len(self.rows) else ()
            blank_diagonal = len(below) > 1 and not below[1].strip()
            corner = not row[0].strip() and not blank_diagonal
            return corner or words > 0 or (len(row) == self.width - 1 and _counts_up(row))
        if values:
            return words >= values or (presume and self._is_numbered(row, words))
        later = self.rows[at + 1 :]
        # Files that were joined repeat their header, but seldom.
        if spec.kind != "labelings" and later.count(row) <= len(later) / 10:
            later = [other for other in later if other != row]
        recurring = sum(
            any(other[place : place + 1] == [cell] for other in later)
            for place, cell in enumerate(row)
            if cell.strip()
        )
        if spec.kind == "labelings":
            return presume and not recurring
        return presume and 2 * recurring <= len(filled(row)) - (len(row) == 1)

    def aligned(self, header: Row, start: int, delimiter: str) -> list[str]:
        """The header with as many names as the rows have cells, where that can be told."""
        names = list(header)
        body = [row for row in self.rows[start:] if filled(row)]
        if not body or any(len(row) != self.width for row in body):
            return names
        if len(names) == self.width + 1 and not names[-1].strip():
            return names[:-1]
        if len(names) == self.width - 1:
            if not any(row[-1].strip() for row in body):
                return [*names, ""]
            # R writes no name above its row names.
            labels = [row[0] for row in body]
            numbered = _counts_up(labels) and labels[0] == "1" and len(names) > 1
            # A spare comma or semicolon may be one that a cell should have quoted.
            named = delimiter in ("\t", " ") and len(set(labels)) == len(labels) and len(names) > 1
            if len(body) > 1 and (numbered or named or labels == names[: len(labels)]):
                return ["", *names]
        return names

    def _is_key_and_value(self, start: int, stop: int) -> bool:
        """Whether each of these rows is no more than a label and a fact."""
        rows = [filled(row) for row in self.rows[start:stop] if filled(row)]
        return len(rows) <= TYPED_ROWS and all(len(r) <= 2 and not is_value(r[0]) for r in rows)

    def _values_and_words(self, at: int) -> tuple[int, int]:
        """How many of a row's cells in columns of values are values, and how many are words."""
        pairs = zip(self.rows[at], self.holds_values, strict=False)
        cells = [cell for cell, typed in pairs if typed and not is_missing_value(cell)]
        values = sum(map(is_value, cells))
        return values, len(cells) - values

    def _is_numbered(self, row: Row, words: int) -> bool:
        """Whether a row's numbers are names: years, or the 0, 1, 2 that pandas gives columns."""
        numbers = [cell for cell in row if is_number(cell)]
        if len(numbers) < 2 or not _counts_up(numbers):
            return False
        if words or int(numbers[0]) in YEARS or not row[0].strip():
            return not all(cell.isdecimal() and int(cell) in YEARS for cell in self.columns[-1])
        if len(numbers) < len(row) or int(numbers[0]):
            return False
        if self.spec.kind == "labelings" and len(row) > 2:
            # Few items are in cluster 0 of the first labeling, 1 of the second, and so on.
            return len(row) > 3 or all(
                other[2:] != ["2"] for other in self.rows if other is not row
            )
        # Among small whole numbers, 0, 1, 2 is as likely a row as any other.
        small = set(map(str, range(10 * len(row))))
        return not small.issuperset(cell.strip() for cells in self.columns for cell in cells)


def find_layout(rows: Sequence[Row], spec: ReadSpec, delimiter: str = "") -> Layout:
    """Judge the first rows of a file, of which one at least is not blank."""
    first_rows = FirstRows(rows, spec)
    top = first_rows.table_top()
    header, start = first_rows.header_at(top)
    if header is None:
        # With no header to mark the start, only what cannot be data is passed over.
        top = first_rows.first(lambda at: not first_rows.is_remark(at))
        header, start = first_rows.header_at(top)
    if header is None and spec.kind == "labelings" and not any(map(filled, rows[:top])):
        start = 0
    skipped = [row for row in rows[:start] if filled(row) and row is not header]
    warnings = [skipped_notice("above the data", skipped)] if skipped else []
    if header is None:
        if spec.options.header is None and first_rows.could_be_header(top):
            warnings.append(Notice("no_header", "The first row was read as data, not as names."))
        return Layout(None, len(rows[top]), start, tuple(warnings))
    names = first_rows.aligned(header, start, delimiter)
    return Layout(names, len(names), start, tuple(warnings))


def has_names_first(rows: Sequence[Row], spec: ReadSpec) -> bool:
    """Whether the first of JSON's rows, which have no titles above them, names the columns."""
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
