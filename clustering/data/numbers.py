"""Numbers as people write them: either decimal mark, thousands, and signs of units."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.data.text import KNOWN_SHAPES, Group, Parsed, shape_groups, shape_of
from clustering.errors import InputError

# In place of a decimal mark, for a file that gives reason to expect either.
EITHER_MARK = "doubtful"

CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿₫₴₦₱]|kr\.?|zł|Kč"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
)
# One letter needs a space before it, since 5m may be five million.
MEASURE = r"kg|mg|lbs?|oz|km|cm|mm|mi|ft|ml|kWh|mph|km/h|[KMGT]B|°[CF]|(?<=\s)[gm]"
SIGN = "[-+\N{MINUS SIGN}]"
THOUSANDS_SEPARATORS = (
    " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
)


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    # Groups of two before the last group of three are India's.
    whole = rf"9*|9{{1,3}}(?P<separator>[{other}{THOUSANDS_SEPARATORS}])(?:999?(?P=separator))*999"
    return re.compile(
        rf"(?P<bracket>\()?{SIGN}?\s?(?P<before>{CURRENCY})?\s*(?P<inner>\()?{SIGN}?"
        rf"(?=[{mark}]?9)(?P<whole>{whole})(?:[{mark}](?P<fraction>9*))?"
        r"(?P<exponent>[eE][-+]?9{1,3})?"
        rf"(?P<owed>-)?\s?(?P<after>%|{CURRENCY}|{MEASURE})?(?(inner)\))(?(bracket)\))"
    )


PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
# A spreadsheet's accounting format shows zero as a dash.
NO_MONEY = re.compile(rf"(?:{CURRENCY})\s*-|-\s*(?:{CURRENCY})")
# Thousands are never written 0,123.
LEADING_ZERO = re.compile(r"\D*0")


def is_number(word: str) -> bool:
    if PLAIN_NUMBER.fullmatch(word):
        return True
    return bool(_readings(shape := shape_of(word)) or NO_MONEY.fullmatch(shape))


def are_unlike_measures(units: tuple[str, ...]) -> bool:
    """Such as grams beside kilograms, whose bare numbers would be nonsense."""
    return len(units) > 1 and any(re.fullmatch(f" (?:{MEASURE})", f" {unit}") for unit in units)


def shown_mark(words: Iterable[str]) -> str | None:
    """The decimal mark of most of the words that can be read in only one way."""
    votes: Counter[str] = Counter()
    for word in words:
        readings = _readings(shape_of(word))
        if len(readings) == 1:
            votes.update(readings.keys())
        elif LEADING_ZERO.match(word):
            votes.update(mark for mark, match in readings.items() if match["fraction"])
    return max(PATTERNS, key=votes.__getitem__) if votes else None


def parse_numbers(name: str, cells: pa.ChunkedArray, mark: str | None, settled: bool) -> Parsed:
    """Read text. Cells such as 1,234 follow `mark` if it is `settled`, and otherwise the column's
    other cells, with `mark` as the last resort.
    """
    values, unparsed = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    votes: Counter[str] = Counter()
    doubtful, units = [], set()
    for group in shape_groups(cells):
        readings = _readings(group.shape)
        if not readings:
            if group.shape.lower().lstrip("+-") in ("inf", "infinity"):
                values[group.rows] = np.inf
            elif NO_MONEY.fullmatch(group.shape):
                values[group.rows] = 0
            elif not group.is_missing:
                unparsed[group.rows] = True
            continue
        # The reading with a fraction, if only one has it.
        own, match = max(readings.items(), key=lambda item: item[1]["fraction"] is not None)
        values[group.rows] = _values(group, match)
        units.add(match["before"] or match["after"])
        if len(readings) == 1:
            votes[own] += len(group.rows)
        elif match["fraction"]:
            unsure = group.digits[:, 0] > 0
            votes[own] += int((~unsure).sum())
            if unsure.any():
                other = readings["point" if own == "comma" else "comma"]
                doubtful.append((own, group.rows[unsure], _values(group, other)[unsure]))
    if votes.total() and not settled:
        mark = max(PATTERNS, key=votes.__getitem__)
    if mark == EITHER_MARK and doubtful:
        mark, rows, _ = doubtful[0]
        # If every cell is in the same doubt, it is only about the unit, which changes nothing.
        if sum(len(r) for own, r, _ in doubtful if own == mark) < np.isfinite(values).sum():
            raise InputError(
                "ambiguous_number",
                f"Column {name!r}, row {rows[0] + 1}: {cells[rows[0]].as_py()!r} may have decimals "
                "or thousands. Set decimal_mark to 'point' or 'comma'.",
            )
    mark = "comma" if mark == "comma" else "point"
    for own, rows, as_thousands in doubtful:
        if own != mark:
            values[rows] = as_thousands
    return Parsed(values, np.flatnonzero(unparsed), mark, tuple(sorted(units - {None})))


@lru_cache(KNOWN_SHAPES)
def _readings(shape: str) -> dict[str, re.Match[str]]:
    """The decimal marks under which a shape is a number."""
    return {mark: m for mark, pattern in PATTERNS.items() if (m := pattern.fullmatch(shape))}


def _values(group: Group, match: re.Match[str]) -> Floats:
    start, stop = match.start("whole"), max(match.end("whole"), match.end("fraction"))
    power = group.number(*match.span("exponent")) * (-1 if "-" in (match["exponent"] or "") else 1)
    power -= len(match["fraction"] or "") + (2 if match["after"] == "%" else 0)
    # Dividing by an exact power of ten rounds as a parser does; multiplying by 0.01 would not.
    with np.errstate(over="ignore", invalid="ignore"):
        size = group.number(start, stop) * 10.0 ** power.clip(0) / 10.0 ** (-power).clip(0)
    negative = re.search("[-(\N{MINUS SIGN}]", group.shape[:start]) or match["owed"]
    return -size if negative else size
