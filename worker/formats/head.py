"""The first lines of delimited text: its dialect, and its rows."""

import csv
import re
import threading
from dataclasses import dataclass

from clustering.errors import InputError
from clustering.options.table import DELIMITERS
from worker.formats.spec import ReadSpec, not_a_table

# The head has up to HEAD_LINES lines, but no more than FEWEST_LINES if they pass HEAD_BYTES.
HEAD_LINES, FEWEST_LINES, HEAD_BYTES = 200, 8, 64_000
SNIFFED_LINES, SNIFFED_CHARACTERS = 30, 100_000
# The sniffer keeps a setting for the whole process, and the API predicts on several threads.
SNIFFING = threading.Lock()
SNIFFED = ",;\t|"
# No line has this many delimiters for each column that is allowed, even with text in its cells.
DELIMITERS_PER_COLUMN = 50
LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
QUOTED = re.compile(r'"(?:[^"]++|"")*+"?')
NO_BARE_WORDS = re.compile(r'(?:"[^"]*+"|[-+.\d\s]|[eE][-+\d]|NA|nan|TRUE|FALSE)*+')
MARKUP = re.compile(r"\s*<(!doctype|html|table|\?xml)", re.IGNORECASE)
JSON_LINE = re.compile(r'\s*(\[|\[?\{"[^"]*": ?.*\}[],]?)\s*')

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Head:
    delimiter: str
    rows: list[list[str]]
    # Where each row starts in the content, and then where the last one ends.
    offsets: list[int]

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows every delimiter, and so is no part of the cell."""
        later = [cell for row in self.rows for cell in row[1:] if cell]
        return bool(later) and all(cell.startswith(" ") for cell in later)


def read_head(content: bytes, spec: ReadSpec) -> Head:
    lines, ends = [], [0]
    for line in LINE.finditer(content):
        lines.append(line[0].decode())
        ends.append(line.end())
        if len(lines) >= (HEAD_LINES if ends[-1] < HEAD_BYTES else FEWEST_LINES):
            break
    if "".join(lines[:3]).count("\0") > 3 or MARKUP.match(lines[0]):
        raise not_a_table()
    if any(map(JSON_LINE.fullmatch, lines[:FEWEST_LINES])):
        raise InputError("unreadable_file", "The file is JSON with other text before it.")
    # Before any line is split, for a line of millions of cells.
    counts = [max(map(line.count, SNIFFED)) for line in lines]
    spec.check_size(0, max(min(counts[-2:]), max(counts) // DELIMITERS_PER_COLUMN))
    given = spec.options.delimiter
    delimiter = DELIMITERS[given] if given else _sniffed_delimiter(lines, spec)
    reader = csv.reader(lines, delimiter=delimiter)
    rows, offsets = [], [0]
    for row in reader:
        rows.append(row)
        offsets.append(ends[reader.line_num])
    spec.check_size(0, len(rows[-1]))
    if ends[-1] < len(content) and len(rows) > 1:
        # The last row may have been cut at a line break inside a cell.
        del rows[-1], offsets[-1]
    return Head(delimiter, rows, offsets)


def _sniffed_delimiter(lines: list[str], spec: ReadSpec) -> str:
    import clevercsv  # Slow to load, and the other formats do without it.

    # What is in quotes says nothing of the dialect, and the sniffer refuses the NULs that pad
    # the cells of some exports.
    sample = QUOTED.sub('"x"', "".join(lines).replace("\0", ""))
    rows = sample[:SNIFFED_CHARACTERS].rstrip().splitlines()[:SNIFFED_LINES] or [""]
    # Spaces part node names, numbers and quoted cells, but not the words of a lone column.
    spaced = spec.is_matrix or spec.kind == "edges" or NO_BARE_WORDS.fullmatch(rows[-1])
    with SNIFFING:
        dialect = clevercsv.Detector().detect("\n".join(rows), SNIFFED + " " * bool(spaced))
    if dialect is None:
        raise InputError("unreadable_file", "It is unclear what parts the cells. Set delimiter.")
    return dialect.delimiter or ","
