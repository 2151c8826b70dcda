"""Reads one column of a table of features, and notes what a user should hear about it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.data import inference
from clustering.data.categories import UNSEEN, Words, find_levels
from clustering.data.numbers import PLAIN_NUMBER, are_unlike_measures
from clustering.data.ordinals import usual_order
from clustering.data.parsing import NOUNS, first_stray, is_opaque, parse, refuse_huge
from clustering.data.table import Column, Field
from clustering.errors import InputError, LimitError, OptionError
from clustering.reporting import listing

# If nearly all of this many cells differ, the rest need not be hashed to know an identifier.
UNIQUE_HEAD, NEARLY_ALL = 20_000, 0.99


@dataclass(frozen=True)
class Plan:
    """What is known of a column before it is read."""

    name: str
    cells: pa.ChunkedArray
    type: str
    declared: bool
    # A sample of its words, if it is text.
    words: Counter[str]
    # The table's decimal mark or date order, and whether the caller gave it.
    spelling: str | None = None
    settled: bool = False
    order: Sequence[str] | None = None
    max_levels: int | None = None


@dataclass(frozen=True)
class Reading:
    type: str
    column: Column | None = None
    # Why the column is not a feature.
    left_out: str | None = None
    missing: int | None = None
    # What to tell the user, by warning code.
    notes: dict[str, str] = field(default_factory=dict)

    def about(self) -> dict[str, Any]:
        n_levels = len(self.column.field.levels) if self.column else 0
        facts = {"missing": self.missing, "n_levels": n_levels or None, "left_out": self.left_out}
        return {"type": self.type} | {key: fact for key, fact in facts.items() if fact is not None}


def read_planned(plan: Plan) -> Reading:
    if is_opaque(plan.cells.type):
        if plan.declared:
            raise InputError(
                "invalid_cell", f"Column {plan.name!r} holds lists or objects, not values."
            )
        return Reading("ignore", left_out="nested")
    if plan.type in NOUNS:
        return _read_values(plan)
    return _read_levels(plan, "ordinal" if plan.type == "ordinal" else "categorical")


def _read_values(plan: Plan) -> Reading:
    name, notes = plan.name, {}
    parsed = parse(name, plan.type, plan.cells, plan.spelling, plan.settled)
    if count := len(parsed.strays):
        stray = f"{first_stray(name, plan.cells, parsed)} is not {NOUNS[plan.type]}"
        if plan.declared:
            raise InputError("invalid_cell", f"{stray}. Correct the cell, or empty it.")
        if not inference.are_slips(count, parsed.values):
            return _read_levels(plan, "categorical")
        notes["stray_cells"] = stray + (f", nor are {count - 1:,} more" if count > 1 else "")
    if not plan.declared and are_unlike_measures(parsed.units):
        return _read_levels(plan, "categorical")
    if len(parsed.units) > 1:
        notes["mixed_units"] = f"{name!r} has {listing(parsed.units)}"
    low, high = refuse_huge(name, parsed.values)
    code = inference.missing_code(parsed.values, low, high) if plan.type == "numeric" else None
    if code:
        notes["missing_code"] = f"{code:g} in {name!r}"
        parsed = parsed.without(code)
        low = np.nanmin(parsed.values)
    left_out = None if low < high else "constant" if low == high else "empty"
    if plan.type == "numeric" and not plan.declared and not left_out:
        left_out = inference.numbers_role(name, parsed.values, low, high)
        if left_out == "categorical":
            return _read_levels(plan, "categorical")
        if not left_out and inference.is_few_integers(parsed.values):
            notes["few_integers"] = repr(name)
    column = Column(
        Field(name, plan.type, spelling=parsed.spelling, missing_code=code), parsed.values
    )
    return Reading(plan.type, column, left_out, int(np.count_nonzero(column.missing)), notes)


def _read_levels(plan: Plan, type: str) -> Reading:
    name, cells = plan.name, plan.cells
    if not plan.declared and _starts_unique(plan):
        role = inference.words_role(name, plan.words, UNIQUE_HEAD, UNIQUE_HEAD)
        return Reading(type, left_out=role, missing=cells.null_count)
    words = Words.of(cells)
    counts = words.counts()
    used = np.flatnonzero(counts)
    if not plan.declared and (
        role := inference.words_role(name, plan.words, len(used), counts.sum())
    ):
        return Reading(type, left_out=role, missing=cells.null_count)
    if plan.max_levels is not None and len(used) > plan.max_levels:
        raise LimitError(
            "too_many_levels",
            f"Column {name!r} has {len(used):,} levels, and the limit is {plan.max_levels:,} "
            "(FIEDLER_MAX_LEVELS). Declare it 'ignore', or group its rarer levels.",
        )
    spelled = words.words.to_pylist()
    found = find_levels(name, {spelled[at] or "": counts[at] for at in used}, plan.declared)
    levels, notes = list(found), {}
    if merged := next((spellings for spellings in found.values() if len(spellings) > 1), None):
        notes["merged_levels"] = f"{name!r} (such as {listing(merged, 3)})"
    if "NA" in found:
        notes["na_level"] = repr(name)
    if plan.order is not None:
        levels = list(dict.fromkeys(plan.order))
    elif type == "ordinal" and not all(map(PLAIN_NUMBER.fullmatch, levels)):
        levels = usual_order(levels)
        notes["assumed_order"] = f"{name!r} as {listing(levels)}"
    codes = words.codes(levels)
    if plan.order is not None and (unseen := np.unique(words.indices[codes == UNSEEN])).size:
        absent = listing(spelled[at] for at in unseen)
        raise OptionError("invalid_option", f"level_order: {name!r} lacks {absent}.")
    column = column_of_codes(Field(name, type, tuple(levels)), codes)
    missing = int(np.count_nonzero(codes < 0))
    # To have a category or not is itself a difference between rows; to have a rank is not.
    constant = len(found) == 1 and (type == "ordinal" or not missing)
    left_out = "empty" if missing == len(codes) else "constant" if constant else None
    return Reading(type, column, left_out, missing, notes)


def column_of_codes(field: Field, codes: np.ndarray) -> Column:
    return Column(field, codes if field.is_categorical else np.where(codes < 0, np.nan, codes))


def _starts_unique(plan: Plan) -> bool:
    if len(plan.cells) <= UNIQUE_HEAD or 2 * len(plan.words) <= plan.words.total():
        return False
    return len(pc.unique(plan.cells.slice(0, UNIQUE_HEAD))) > NEARLY_ALL * UNIQUE_HEAD
