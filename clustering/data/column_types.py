"""The types of a table's columns. All that depends on a type is in its class."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Cells, Floats, Integers, Mask
from clustering.data import inference, parsing
from clustering.data.categories import UNSEEN, Words, find_levels, usual_order
from clustering.data.dates import CENTURY_PIVOT, DAY_FIRST, MONTH_FIRST, shown_order
from clustering.data.numbers import PLAIN_NUMBER, are_unlike_measures, shown_mark
from clustering.data.parsing import COUNTED
from clustering.data.text import Parsed, is_text
from clustering.errors import InputError, LimitError, OptionError
from clustering.options.table import TableOptions
from clustering.reporting import listing

# If nearly all of this many cells differ, the rest need not be hashed to know an identifier.
UNIQUE_HEAD, NEARLY_ALL = 20_000, 0.99
# The order of day and month in new rows is looked for in this many.
DATES_SEEN = 300
EPOCH = datetime(1970, 1, 1)
# The seconds since 1970 that a datetime can hold.
EARLIEST, LATEST = -62_135_596_800, 253_402_300_799
# The decimal mark or date order for a cell that reads two ways, and whether the caller gave it.
Spelling = tuple[str | None, bool]


@dataclass(frozen=True)
class Field:
    """How a column is read: all that is needed to read it again in new rows."""

    name: str
    type: str
    levels: tuple[str, ...] = ()
    # The decimal mark or date order of the training cells, for new ones that read two ways.
    spelling: str = ""
    # A number that stood for a missing cell in training, such as -999.
    missing_code: float | None = None
    # A model keeps the limits with which it was fitted.
    century_pivot: int = CENTURY_PIVOT
    n_dates_sampled: int = DATES_SEEN
    largest_number: float = parsing.LARGEST_NUMBER

    @property
    def column_type(self) -> "ColumnType":
        return COLUMN_TYPES[self.type]

    @cached_property
    def is_categorical(self) -> bool:
        return self.column_type.gives_codes

    @property
    def needs_text(self) -> bool:
        """Whether new cells must stay as written, to match levels or to follow the spelling."""
        return self.column_type.has_levels or self.spelling not in ("", COUNTED)

    @property
    def was_numbers(self) -> bool:
        """Whether the training cells were numbers, whatever type they were read as."""
        if self.levels:
            return all(map(PLAIN_NUMBER.fullmatch, self.levels))
        return self.column_type.is_number or self.spelling == COUNTED


@dataclass(frozen=True)
class Plan:
    """What is known of a column before it is read."""

    name: str
    cells: pa.ChunkedArray
    declared: bool
    # A sample of its words, if it is text.
    words: Counter[str]
    spelling: Spelling
    level_order: Sequence[str] | None
    max_levels: int | None


@dataclass(frozen=True)
class Reading:
    """A column as it was read at the fit. One that is left out may have no values."""

    field: Field
    values: Cells | None = None
    # Why the column is not a feature.
    left_out: str | None = None
    missing: int | None = None
    # What to tell the user, by warning code.
    notes: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Rereading:
    """A column of new rows. A cell that cannot be read is missing."""

    values: Cells
    # The rows with a level that training did not have.
    unseen: Mask | None = None
    # A sentence about the first cell that could not be read.
    fault: str | None = None


class ColumnType:
    name: ClassVar[str]
    # Whether cells are matched to named levels, and whether the distances then get the levels'
    # codes, which have no order, rather than numbers on a line.
    has_levels = False
    gives_codes = False
    # Whether the values are the user's own numbers, so that their mean can be shown; or seconds
    # since 1970, which are spoken and drawn as dates.
    is_number = False
    is_time = False

    def spelling(self, words: Iterable[str], options: TableOptions, mark: str | None) -> Spelling:
        """`words` are sampled from all the columns of this type, and `mark` is the file's."""
        return None, False

    def read(self, plan: Plan) -> Reading:
        """At the fit. A column whose type was only inferred may be handed to another type."""
        raise NotImplementedError

    def read_again(self, field: Field, cells: pa.ChunkedArray) -> Rereading:
        raise NotImplementedError

    def show(self, field: Field, value: float) -> float | str:
        """A value that is not missing, in the user's terms."""
        raise NotImplementedError


class Quantity(ColumnType):
    """Each cell is parsed to a number."""

    noun: ClassVar[str]
    # Called with the column's name, its cells, and the two parts of a Spelling.
    parse: Callable[[str, pa.ChunkedArray, str | None, bool], Parsed]

    def read(self, plan: Plan) -> Reading:
        name, notes = plan.name, {}
        parsed = self.parse(name, plan.cells, *plan.spelling)
        if count := len(parsed.unparsed_rows):
            fault = parsing.first_fault(name, plan.cells, parsed, self.noun)
            if plan.declared:
                raise InputError("invalid_cell", f"{fault}. Correct the cell, or empty it.")
            if not inference.are_typos(count, parsed.values):
                return Categorical().read(plan)
            notes["stray_cells"] = fault + (f", nor are {count - 1:,} more" if count > 1 else "")
        if not plan.declared and are_unlike_measures(parsed.units):
            return Categorical().read(plan)
        if len(parsed.units) > 1:
            notes["mixed_units"] = f"{name!r} has {listing(parsed.units)}"
        low, high = parsing.finite_range(name, parsed.values)
        left_out = None if low < high else "constant" if low == high else "empty"
        found = Field(name, self.name, spelling=parsed.spelling)
        reading = Reading(found, parsed.values, left_out, _count_nan(parsed.values), notes)
        return reading if left_out else self.review(plan, reading, low, high)

    def review(self, plan: Plan, reading: Reading, low: float, high: float) -> Reading:
        """A last look at a column that varies from `low` to `high`."""
        return reading

    def read_again(self, field: Field, cells: pa.ChunkedArray) -> Rereading:
        """A cell that is infinite, or that reads two ways, is missing too."""
        parsed = self.parse_again(field, cells)
        values = parsed.values
        if field.missing_code:
            values = np.where(values == field.missing_code, np.nan, values)
        if (huge := np.abs(values) > field.largest_number).any():
            values = np.where(huge, np.nan, values)
            parsed = replace(parsed, unparsed_rows=np.union1d(parsed.unparsed_rows, huge.nonzero()))
        if not len(parsed.unparsed_rows):
            return Rereading(values)
        return Rereading(values, fault=parsing.first_fault(field.name, cells, parsed, self.noun))

    def parse_again(self, field: Field, cells: pa.ChunkedArray) -> Parsed:
        return self.parse(field.name, cells, field.spelling or None, True)


class Numeric(Quantity):
    name, noun, is_number = "numeric", "a number", True
    parse = staticmethod(parsing.parse_numeric)

    def spelling(self, words: Iterable[str], options: TableOptions, mark: str | None) -> Spelling:
        given = options.decimal_mark
        return given or mark or shown_mark(words), given is not None

    def review(self, plan: Plan, reading: Reading, low: float, high: float) -> Reading:
        values, notes = reading.values, reading.notes
        assert values is not None
        if code := inference.missing_code(values, low, high):
            notes["missing_code"] = f"{code:g} in {plan.name!r}"
            values = np.where(values == code, np.nan, values)
            low, coded = np.nanmin(values), replace(reading.field, missing_code=code)
            reading = Reading(coded, values, None, _count_nan(values), notes)
        if plan.declared:
            return reading
        role = inference.numbers_role(plan.name, values, low, high)
        if role == "categorical":
            return Categorical().read(plan)
        if not role and inference.is_few_integers(values):
            notes["few_integers"] = repr(plan.name)
        return replace(reading, left_out=role) if role else reading

    def show(self, field: Field, value: float) -> float:
        return int(value) if value % 1 == 0 and abs(value) < 2**53 else value


class Datetime(Quantity):
    name, noun, is_time = "datetime", "a date", True
    parse = staticmethod(parsing.parse_datetime)

    def spelling(self, words: Iterable[str], options: TableOptions, mark: str | None) -> Spelling:
        given = {True: DAY_FIRST, False: MONTH_FIRST, None: None}[options.day_first]
        return given or shown_order(words), given is not None

    def parse_again(self, field: Field, cells: pa.ChunkedArray) -> Parsed:
        is_numbers = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
        if is_numbers and field.spelling != COUNTED:
            # They may count days or milliseconds, and must not pass for seconds.
            cells = cells.cast(pa.string())
        order = None if field.spelling in ("", COUNTED) else field.spelling
        if not field.spelling and is_text(cells.type):
            order = shown_order(filter(None, cells.slice(0, field.n_dates_sampled).to_pylist()))
        return parsing.parse_datetime(field.name, cells, order, True, field.century_pivot)

    def show(self, field: Field, value: float) -> str:
        moment = EPOCH + timedelta(seconds=min(max(value, EARLIEST), LATEST))
        return moment.isoformat(timespec="seconds").removesuffix("T00:00:00")


class Categorical(ColumnType):
    name, has_levels, gives_codes = "categorical", True, True

    def read(self, plan: Plan) -> Reading:
        name, cells = plan.name, plan.cells
        if not plan.declared and _starts_unique(plan):
            role = inference.words_role(name, plan.words, UNIQUE_HEAD, UNIQUE_HEAD)
            return Reading(Field(name, self.name), left_out=role, missing=cells.null_count)
        words = Words.of(cells)
        counts = words.counts()
        used = np.flatnonzero(counts)
        role = inference.words_role(name, plan.words, len(used), int(counts.sum()))
        if role and not plan.declared:
            return Reading(Field(name, self.name), left_out=role, missing=cells.null_count)
        if plan.max_levels is not None and len(used) > plan.max_levels:
            raise LimitError(
                "too_many_levels",
                f"Column {name!r} has {len(used):,} levels, and the limit is {plan.max_levels:,} "
                "(FIEDLER_MAX_LEVELS). Declare it 'ignore', or group its rarer levels.",
            )
        spelled, notes = words.words.to_pylist(), {}
        found = find_levels(name, {spelled[at] or "": counts[at] for at in used}, plan.declared)
        if merged := next((spellings for spellings in found.values() if len(spellings) > 1), None):
            notes["merged_levels"] = f"{name!r} (such as {listing(merged, 3)})"
        if "NA" in found:
            notes["na_level"] = repr(name)
        levels = self.ordered(plan, list(found), notes)
        codes = words.codes(levels)
        if plan.level_order is not None and (unseen := words.indices[codes == UNSEEN]).size:
            absent = listing(spelled[at] for at in np.unique(unseen))
            raise OptionError("invalid_option", f"level_order: {name!r} lacks {absent}.")
        missing = int(np.count_nonzero(codes < 0))
        # To have a category or not is itself a difference between rows; to have a rank is not.
        constant = len(found) == 1 and not (missing and self.gives_codes)
        left_out = "empty" if missing == len(codes) else "constant" if constant else None
        typed = Field(name, self.name, tuple(levels))
        return Reading(typed, self._values(codes), left_out, missing, notes)

    def ordered(self, plan: Plan, levels: list[str], notes: dict[str, str]) -> list[str]:
        return levels

    def read_again(self, field: Field, cells: pa.ChunkedArray) -> Rereading:
        if parsing.is_opaque(cells.type):
            cells = pa.chunked_array([pa.nulls(len(cells))])
        codes = Words.of(cells).codes(field.levels)
        return Rereading(self._values(codes), unseen=codes == UNSEEN)

    def show(self, field: Field, value: float) -> str:
        return field.levels[int(value)]

    def _values(self, codes: Integers) -> Cells:
        return codes if self.gives_codes else np.where(codes < 0, np.nan, codes)


class Ordinal(Categorical):
    """Levels, which the distances get as their ranks."""

    name, gives_codes = "ordinal", False

    def ordered(self, plan: Plan, levels: list[str], notes: dict[str, str]) -> list[str]:
        if plan.level_order is not None:
            return list(dict.fromkeys(plan.level_order))
        if not all(map(PLAIN_NUMBER.fullmatch, levels)):
            levels = usual_order(levels)
            notes["assumed_order"] = f"{plan.name!r} as {listing(levels)}"
        return levels


# `options.table.TYPE_NAMES` repeats the names, so that a request is validated without NumPy.
COLUMN_TYPES = {type.name: type for type in (Numeric(), Categorical(), Ordinal(), Datetime())}


def _count_nan(values: Floats) -> int:
    return int(np.count_nonzero(np.isnan(values)))


def _starts_unique(plan: Plan) -> bool:
    if len(plan.cells) <= UNIQUE_HEAD or 2 * len(plan.words) <= plan.words.total():
        return False
    return len(pc.unique(plan.cells.slice(0, UNIQUE_HEAD))) > NEARLY_ALL * UNIQUE_HEAD
