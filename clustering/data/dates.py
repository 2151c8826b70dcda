"""Dates and times in the usual spellings, as seconds since 1970 in UTC."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Mask
from clustering.data.text import KNOWN_SHAPES, Group, Parsed, shape_groups, shape_of
from clustering.errors import InputError

DAY_FIRST, MONTH_FIRST = "day_first", "month_first"
# A two-digit year below this is in the 2000s. Tables hold more birthdays than distant futures.
CENTURY_PIVOT = 45

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
DAY_PART, YEAR_PART = r"(?P<day>99?)(?:st|nd|rd|th|\.)?", r"(?P<year>9999|99)"
CLOCK = (
    r"(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,](?P<fraction>9+))?)?"
    r"\s?(?P<half>[ap]m)?\s?(?:z|utc|gmt)?(?:(?P<zone>[-+]99):?(?P<zone_minute>99)?)?"
)
SPELLINGS = (
    r"(?P<year>9999)[-/.](?P<month>99?)[-/.](?P<day>99?)",
    # `left` and `right` are the day and the month, in an order that the column must show.
    rf"(?P<left>99?)[-/](?P<right>99?)[-/]{YEAR_PART}",
    # Short forms with dots, such as 1.2.10, are more often version numbers.
    rf"(?=99\.99\.|.*9999)(?P<left>99?)(?P<dots>\.) ?(?P<right>99?)\. ?{YEAR_PART}",
    rf"{DAY_PART}[-/ ]?{MONTH_NAME}[-/, ]*{YEAR_PART}",
    rf"{MONTH_NAME}[-/ ]{DAY_PART}[-/, ]+{YEAR_PART}",
    rf"{MONTH_NAME}[-/, ]+(?P<year>9999)",
    r"(?P<year>9999)[-/](?P<month>99)",
    r"(?P<month>99?)/(?P<year>9999)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)",
)
DATE_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (*(rf"{WEEKDAY}{date}(?:(?:t|,? +){CLOCK})?" for date in SPELLINGS), CLOCK)
]


def is_date(word: str) -> bool:
    return _reading(shape_of(word)) is not None


def shown_order(words: Iterable[str]) -> str | None:
    """The order of day and month, from the first word that allows only one."""
    for word in words:
        match = _reading(shape_of(word))
        if match and "left" in match.re.groupindex:
            left, right = (int(word.strip()[slice(*match.span(p))]) for p in ("left", "right"))
            if (left > 12) != (right > 12):
                return DAY_FIRST if left > 12 else MONTH_FIRST
    return None


def parse_dates(
    name: str, cells: pa.ChunkedArray, order: str | None, settled: bool, century_pivot: int
) -> Parsed:
    """Read text. Cells such as 01/02/2024 follow `order` if it is `settled` (with none, they are
    unparsed), and otherwise the column's other cells, with `order` as the last resort.
    """
    seconds = {DAY_FIRST: np.full(len(cells), np.nan), MONTH_FIRST: np.full(len(cells), np.nan)}
    filled = np.zeros(len(cells), bool)
    for group in shape_groups(cells):
        filled[group.rows] = not group.is_missing
        if match := _reading(group.shape):
            parts = match.re.groupindex
            found = _seconds(group, match, DAY_FIRST, century_pivot)
            seconds[DAY_FIRST][group.rows] = found
            found = _seconds(group, match, MONTH_FIRST, century_pivot) if "left" in parts else found
            seconds[MONTH_FIRST][group.rows] = found
            if "dots" in parts and not (settled and order):
                order = DAY_FIRST
    by_day, by_month = seconds.values()
    if not settled:
        order = _column_order(name, cells, by_day, by_month, order)
    if order is None:
        values = np.where(np.abs(by_day - by_month) > 0, np.nan, np.fmax(by_day, by_month))
    else:
        values = seconds[order]
    return Parsed(values, np.flatnonzero(filled & np.isnan(values)), order or "")


def _column_order(
    name: str, cells: pa.ChunkedArray, by_day: Floats, by_month: Floats, otherwise: str | None
) -> str | None:
    def first(rows: Mask) -> str:
        return f"row {rows.argmax() + 1}: {cells[int(rows.argmax())].as_py()!r}"

    only_day = np.isnan(by_month) & ~np.isnan(by_day)
    only_month = np.isnan(by_day) & ~np.isnan(by_month)
    if only_day.any() and only_month.any():
        fault = f"{first(only_day)} has the day first, but {first(only_month)} has the month first"
    elif only_day.any() or only_month.any():
        return DAY_FIRST if only_day.any() else MONTH_FIRST
    elif otherwise or not (differ := np.abs(by_day - by_month) > 0).any():
        return otherwise
    else:
        fault = f"{first(differ)} may have the day or the month first"
    raise InputError("ambiguous_date", f"Column {name!r}, {fault}. Set day_first to true or false.")


@lru_cache(KNOWN_SHAPES)
def _reading(shape: str) -> re.Match[str] | None:
    if "9" not in shape:
        return None
    return next(filter(None, (pattern.fullmatch(shape) for pattern in DATE_PATTERNS)), None)


def _seconds(group: Group, match: re.Match[str], order: str, century_pivot: int) -> Floats:
    """NaN for a day that the calendar lacks."""
    written = {part: text for part, text in match.groupdict().items() if text}

    def number(part: str, otherwise: int = 0) -> Floats:
        return group.number(*match.span(part)) if part in written else np.array(float(otherwise))

    year, month, day = number("year", 1970), number("month", 1), number("day", 1)
    if written.get("year") == "99":
        year += np.where(year < century_pivot, 2000, 1900)
    if "name" in written:
        month = np.array(MONTHS.index(written["name"][:3].casefold()) + 1)
    if "left" in written:
        day, month = (number("left"), number("right"))[:: 1 if order == DAY_FIRST else -1]
    months = (12 * (year - 1970) + month - 1).astype(int)
    start, end = (m.astype("M8[M]").astype("M8[D]").astype(int) for m in (months, months + 1))
    hour = number("hour")
    if "half" in written:
        hour = hour % 12 + (12 if written["half"].lower() == "pm" else 0)
    ahead = 60 * number("zone") + number("zone_minute")
    minutes = 60 * hour + number("minute") - (-ahead if "-" in written.get("zone", "") else ahead)
    seconds = number("second") + number("fraction") / 10 ** len(written.get("fraction", ""))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(real, 86400 * (start + day - 1) + 60 * minutes + seconds, np.nan)
