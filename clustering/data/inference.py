"""Judges from a column's name and a sample of its cells what the column is."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.data.dates import is_date
from clustering.data.numbers import is_number
from clustering.data.parsing import is_opaque
from clustering.data.text import is_missing_value, is_text

# Cells are looked at from the start, the middle and the end of a column, this many from each.
SAMPLED_WORDS = 100
# A column is an identifier or prose, not a category, when nearly every row has its own value.
UNIQUE_SHARE = 0.9
# In fewer rows than this, categories can all differ, and counts be consecutive, by chance.
ROWS_TO_JUDGE = 20
# Up to this share of words among values are typos, and no sign of a categorical column.
TYPO_SHARE = 0.05
# What surveys and instruments write for a missing number.
MISSING_CODES = {1 - 10**digits for digits in range(2, 8)}
# An integer column with no more values than this may well be a coded category.
FEW_INTEGERS = 10
# A column named as an id with no more values than this groups rows, as store_id does.
FEW_IDS = 50
# Text with this many words to a cell is prose even if half of it repeats.
PROSE_WORDS = 6
YEARS = range(1800, 2101)

# What pandas and R leave in a file for their row labels.
INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")
ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*)|.*[a-z](Id|ID)")
# These name measurements too, so they count only for a column in which no value repeats.
SERIAL_NAME = re.compile(
    r"(.*[\W_])?(no\.?|nr\.?|number|key|code|#|(tele)?phone|tel|fax)"
    r"|index|idx|row|(cust(omer)?|user|order|row)id",
    re.IGNORECASE,
)
POSTCODE_NAME = re.compile(r"(.*[\W_])?((zip|post(al)?)[ _]?code|zip|plz)", re.IGNORECASE)
PADDED_CODE = re.compile(r"0\d+")


def sample_words(cells: pa.ChunkedArray) -> Counter[str]:
    """A sample of the words of a text column; none for other columns."""
    if not is_text(cells.type):
        return Counter()
    if len(cells) > 3 * SAMPLED_WORDS and cells.null_count > len(cells) // 2:
        cells = cells.drop_null()
    if len(cells) > 3 * SAMPLED_WORDS:
        starts = 0, len(cells) // 2, len(cells) - SAMPLED_WORDS
        chunks = [chunk for at in starts for chunk in cells.slice(at, SAMPLED_WORDS).chunks]
        cells = pa.chunked_array(chunks, cells.type)
    words = Counter(cells.cast(pa.large_string()).to_pylist())
    del words[None]
    return words


def inferred_type(type: pa.DataType, words: Counter[str]) -> str:
    """What the column looks like. Numbers or dates in text are confirmed by `are_typos`."""
    if is_text(type):
        return _type_of_words(words)
    if pa.types.is_timestamp(type) or pa.types.is_date(type) or pa.types.is_time(type):
        return "datetime"
    named = pa.types.is_boolean(type) or pa.types.is_dictionary(type) or is_opaque(type)
    return "categorical" if named else "numeric"


def _type_of_words(words: Counter[str]) -> str:
    present = {word: count for word, count in words.items() if not is_missing_value(word)}
    if not any(map(str.isdigit, "".join(present))):
        return "categorical"
    for type, test in (("numeric", is_number), ("datetime", is_date)):
        if 2 * sum(count for word, count in present.items() if test(word)) > sum(present.values()):
            # Only codes, such as postcodes, are written with leading zeros.
            padded = any(PADDED_CODE.fullmatch(word.strip()) for word in present)
            return "categorical" if padded and type == "numeric" else type
    return "categorical"


def are_typos(n_unparsed: int, values: Floats) -> bool:
    """Whether the stray words among `values` leave them a measurement. In 2, 3, 4, "5 or more"
    the word is one category among few.
    """
    present = values[~np.isnan(values)]
    if n_unparsed >= len(present):
        return False
    rare = n_unparsed <= max(1, TYPO_SHARE * len(values))
    return rare or len(np.unique(present[:2000])) > FEW_INTEGERS


def is_few_integers(values: Floats) -> bool:
    head = values[:2000]
    if len(head) < 9 or head[0] % 1 > 0:
        return False
    seen = np.unique(head[~np.isnan(head)])
    # Two values are the same distance apart however they are read.
    few = 2 < len(seen) <= min(FEW_INTEGERS, len(head) // 3)
    return few and bool((seen == seen.round()).all())


def numbers_role(name: str, values: Floats, low: float, high: float) -> str | None:
    """For whole numbers that name things rather than measure: "identifier" or "categorical"."""
    if low % 1 or high % 1:
        return None
    if POSTCODE_NAME.fullmatch(name):
        return "categorical"
    # Ages and years may be consecutive too, and a rank is a measurement.
    scale = 1 < low < 100 or YEARS.start <= low < high < YEARS.stop or "rank" in name.lower()
    spans_rows = len(values) >= ROWS_TO_JUDGE and high - low == len(values) - 1
    if spans_rows and not scale and is_running(values):
        return "identifier"
    if not (ID_NAME.fullmatch(name) or SERIAL_NAME.fullmatch(name)):
        return None
    present = values[~np.isnan(values)]
    if not len(present) or (present != present.round()).any():
        return None
    count = len(np.unique(present))
    if ID_NAME.fullmatch(name):
        return "identifier" if _names_rows(count, len(present)) else "categorical"
    unique = count == len(values) and (count >= ROWS_TO_JUDGE or is_running(values))
    return "identifier" if unique else None


def is_running(values: Floats) -> bool:
    """Whether the values, in some order, count up by one."""
    return bool(np.isfinite(values).all() and (np.diff(np.sort(values)) == 1).all())


def words_role(name: str, words: Counter[str], n_words: int, n_cells: int) -> str | None:
    """Whether `n_cells` cells of `n_words` distinct words are an "identifier" or "free_text"."""
    prose = sum(len(word.split()) for word in words) >= PROSE_WORDS * max(len(words), 1)
    if n_cells >= ROWS_TO_JUDGE and n_words > (0.5 if prose else UNIQUE_SHARE) * n_cells:
        return "free_text" if prose else "identifier"
    return "identifier" if ID_NAME.fullmatch(name) and _names_rows(n_words, n_cells) else None


def _names_rows(n_values: int, n_cells: int) -> bool:
    return n_values > min(FEW_IDS, UNIQUE_SHARE * n_cells)


def missing_code(values: Floats, low: float, high: float) -> float | None:
    """A code such as -999, if it is the least value and lies far below a spread of others."""
    if low not in MISSING_CODES or low == high:
        return None
    next_low = values[values > low].min()
    is_apart = next_low >= 0 or next_low - low > high - next_low
    return float(low) if next_low < high and is_apart else None
