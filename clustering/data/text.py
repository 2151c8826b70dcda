"""Text cells: which words mean "missing", which spellings are one word, and their shapes.

Numbers and dates are read by shape: that of "$1,204.50" is "$9,999.99". A million cells have only
a few dozen shapes. Python works out what each shape means, once, and NumPy then reads the digits
of all its cells together.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from clustering.arrays import Floats, Integers

# In lower case. "NA" is missing too, except where it may be a place (see `categories`).
MISSING_WORDS = frozenset(
    {"", "?", "n/a", "n.a.", "n.a", "nan", "nat", "null", "(null)", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among numbers and dates. "None" or a dash can be a real category, but never a quantity.
MISSING_VALUES = MISSING_WORDS | {"na", "none", "nil", "missing", "unknown", ".", "-", "--"}
MISSING_VALUES |= {"\N{EN DASH}", "\N{EM DASH}"}
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)
WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
TEXT_TYPES = {type.id for type in (pa.string(), pa.large_string(), pa.string_view())}
INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))
# No number or date is longer, so all longer words get one shape, which matches no pattern.
LONGEST_SHAPE = 64
# The meanings of this many shapes are cached.
KNOWN_SHAPES = 512
# East Asian keyboards type full-width digits and signs, which all start with these bytes.
FULL_WIDTH = b"\xef\xbc"
_TEXT_NINES = {code + 0xFEE0: chr(code) for code in range(0x21, 0x40)} | {
    code + shift: "9" for code in b"0123456789" for shift in (0, 0xFEE0)
}
_BYTE_NINES = bytes.maketrans(b"012345678", b"9" * 9)


def is_text(type: pa.DataType) -> bool:
    type = type.value_type if pa.types.is_dictionary(type) else type
    return type.id in TEXT_TYPES


def is_missing_value(word: str) -> bool:
    return word.strip().lower() in MISSING_VALUES


def tidy(word: str) -> str:
    """Without stray spaces, and with the 3.0 of a float column as 3."""
    word = " ".join(word.translate(INVISIBLE).split())
    return whole[1] if (whole := WHOLE_NUMBER.fullmatch(word)) else word


def key_of(word: str) -> str:
    """What is common to all spellings of a category."""
    word = tidy(word)
    return unicodedata.normalize("NFKC", word).casefold().removesuffix(".") or word


@dataclass(frozen=True)
class Parsed:
    """Cells read as numbers or as dates."""

    # NaN for a cell that is missing or unparsed.
    values: Floats
    # The rows, in order, whose cells are neither values nor words for "missing".
    unparsed_rows: Integers = field(default_factory=lambda: np.zeros(0, int))
    # The decimal mark or the date order that the cells were read with.
    spelling: str = ""
    # The signs of percent, currencies and measures that were met.
    units: tuple[str, ...] = ()


def shape_of(word: str) -> str:
    return _bounded(word).translate(_TEXT_NINES)


def _bounded(word: str) -> str:
    return word if len(word := word.strip()) <= LONGEST_SHAPE else "text"


@dataclass(frozen=True)
class Group:
    """The cells of one shape."""

    shape: str
    rows: Integers
    # A line for each cell, and a column for each 9 of the shape.
    digits: Integers

    @property
    def is_missing(self) -> bool:
        return is_missing_value(self.shape.replace("9", "0"))  # as in #DIV/0!

    def number(self, start: int, stop: int) -> Floats:
        """What the digits within shape[start:stop] spell, as floats; 0 if there are none."""
        first, last = (self.shape.count("9", 0, max(end, 0)) for end in (start, stop))
        return self.digits[:, first:last] @ 10.0 ** np.arange(last - first)[::-1]


def shape_groups(cells: pa.ChunkedArray) -> Iterator[Group]:
    """The text cells that are not null, grouped by shape."""
    text = cells.cast(pa.large_string()).combine_chunks()
    if text.null_count == len(text):
        return
    if FULL_WIDTH in (content := text.buffers()[2].to_pybytes()):
        text = pc.utf8_normalize(text, "NFKC")
        content = text.buffers()[2].to_pybytes()
    nulls, offsets, data = text.buffers()
    nines = pa.py_buffer(content.translate(_BYTE_NINES))
    shapes = pa.Array.from_buffers(
        text.type, len(text), [nulls, offsets, nines], offset=text.offset
    )
    encoded = shapes.dictionary_encode()
    count = len(encoded.dictionary)
    codes = encoded.indices.fill_null(count).to_numpy().astype(np.min_scalar_type(count))
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    starts = np.frombuffer(offsets, np.int64, len(text), 8 * text.offset)
    characters = np.frombuffer(data, np.uint8)
    for shape, rows in zip(encoded.dictionary.to_pylist(), groups, strict=False):
        places = [at for at, byte in enumerate(shape.encode()) if byte == ord("9")]
        windows = sliding_window_view(characters, places[-1] + 1 if places else 0)
        yield Group(_bounded(shape), rows, windows[starts[rows]][:, places] - ord("0"))
