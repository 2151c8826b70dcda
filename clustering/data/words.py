"""Text cells: which words mean "missing", and which spellings are one word."""

import re
import unicodedata

import pyarrow as pa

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
    return unicodedata.normalize("NFKC", tidy(word)).casefold().removesuffix(".") or word.strip()
