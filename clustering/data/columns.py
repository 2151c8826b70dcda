"""Decides each column's type and which columns are features, and says so."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from clustering.arrays import Integers
from clustering.data.categories import UNSEEN, Words
from clustering.data.dates import DAY_FIRST, MONTH_FIRST, shown_order
from clustering.data.inference import INDEX_NAME, glance, inferred_type
from clustering.data.numbers import shown_mark
from clustering.data.origin import ParseHints
from clustering.data.parsing import NOUNS, first_stray, is_opaque, parse_as_trained
from clustering.data.readings import Plan, Reading, column_of_codes, read_planned
from clustering.data.table import Column, FeatureTable, Field
from clustering.errors import InputError, OptionError
from clustering.options.table import TableOptions
from clustering.parallel import parallel_map
from clustering.reporting import Notice, listing, suggestion

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Shorter columns are read sooner than a thread is started.
THREADED_ROWS = 20_000
MOST_NAMED = 8
# What each warning says before it names its columns.
WARNINGS = {
    "constant_column": "Left out for holding one value or none",
    "identifier_column": "Left out as identifiers or free text; declare a type to keep them",
    "nested_column": "Left out for holding lists or bytes rather than values",
    "stray_cells": "Counted as missing",
    "missing_code": "Counted as missing, for looking like a code and lying far from the rest",
    "mixed_units": "Read as plain numbers, with no conversion between their signs",
    "merged_levels": "Spellings of one category were merged in",
    "na_level": "'NA' was read as a category, such as North America, rather than as missing in",
    "assumed_order": "With no level_order, these were ranked from the lowest",
    "few_integers": "Read as numbers, but so few integers may be codes; if so, declare them "
    "categorical",
    "missing_cells": "Every row was kept, though these columns have missing cells",
    "empty_rows": "These rows, counted from 1, have no values, so their labels say little",
}
LEFT_OUT_WARNINGS = (
    dict.fromkeys(("constant", "empty"), "constant_column")
    | dict.fromkeys(("identifier", "free_text", "index"), "identifier_column")
    | {"nested": "nested_column"}
)


@dataclass(frozen=True)
class Features:
    table: FeatureTable
    # For every input column: its name and type, and why it was left out if it was.
    columns: list[dict[str, Any]]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Matched:
    table: FeatureTable
    # For each categorical or ordinal column, the rows with a level that training did not have.
    unseen: dict[str, Integers]
    warnings: tuple[Notice, ...]


def read_features(cells: pa.Table, options: TableOptions) -> Features:
    """Type the columns of `cells`, of which one at least must be of use. Declared types win."""
    features = survey_features(cells, options)
    abouts = features.columns
    if not features.table.columns and all(about["left_out"] != "constant" for about in abouts):
        reasons = ", ".join(f"{a['name']!r} ({a['left_out']})" for a in abouts[:MOST_NAMED])
        raise InputError("no_features", f"No column is left to cluster on: {reasons}.")
    return features


def survey_features(cells: pa.Table, options: TableOptions) -> Features:
    def read(plan: Plan) -> Reading:
        if plan.name == options.id_column:
            return Reading("ignore", left_out="id")
        if plan.type == "ignore":
            return Reading("ignore", left_out="declared" if plan.declared else "index")
        if options.weight_of(plan.name) == 0:
            return Reading("ignore", left_out="zero_weight")
        return read_planned(plan)

    plans = _plans(cells, options)
    readings = _each(read, plans, cells.num_rows)
    if all(reading.left_out for reading in readings):
        # With nothing else to go on, numbers that looked like an identifier are the data.
        readings = [
            replace(r, left_out=None) if r.left_out == "identifier" and r.column else r
            for r in readings
        ]
    table = FeatureTable(
        tuple(r.column for r in readings if r.column and not r.left_out), cells.num_rows
    )
    abouts = [
        {"name": plan.name, "declared": plan.declared} | reading.about()
        for plan, reading in zip(plans, readings, strict=True)
    ]
    return Features(table, abouts, _warnings(table, cells.column_names, readings))


def match_rows(cells: pa.Table, fields: Sequence[Field]) -> Matched:
    """Read new rows as the training rows were read, matching columns by name. A cell that cannot
    be read counts as missing.
    """
    present = set(cells.column_names)
    if absent := [field.name for field in fields if field.name not in present]:
        raise InputError("missing_column", f"The model needs the columns {listing(absent)}.")
    unseen = {}

    def read(field: Field) -> tuple[Column, str | None]:
        name, column = field.name, cells[field.name]
        if field.type not in NOUNS:
            if is_opaque(column.type):
                column = pa.chunked_array([pa.nulls(len(column))])
            codes = Words.of(column).codes(field.levels)
            unseen[name] = codes == UNSEEN
            return column_of_codes(field, codes), None
        parsed = parse_as_trained(field, column)
        stray = first_stray(name, column, parsed) if len(parsed.strays) else None
        return Column(field, parsed.values), stray and f"{stray} is not {NOUNS[field.type]}"

    outcomes = _each(read, fields, cells.num_rows)
    table = FeatureTable(tuple(column for column, _ in outcomes), cells.num_rows)
    strays = [stray for _, stray in outcomes if stray]
    return Matched(table, unseen, (_notice("stray_cells", strays),) if strays else ())


def require_column(name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise OptionError(
            "unknown_column", f"The table has no column {name!r}. {suggestion(name, names)}"
        )


def _each(work: Callable[[Item], Outcome], items: Iterable[Item], n_rows: int) -> list[Outcome]:
    return parallel_map(work, items) if n_rows >= THREADED_ROWS else list(map(work, items))


def _plans(cells: pa.Table, options: TableOptions) -> list[Plan]:
    names, orders = cells.column_names, options.level_order or {}
    declared: dict[str, str] = dict.fromkeys(orders, "ordinal") | (options.column_types or {})
    for name in options.named_columns():
        require_column(name, names)
        if name in orders and declared[name] != "ordinal":
            raise OptionError(
                "unused_option", f"level_order: {name!r} is {declared[name]}, not ordinal."
            )
    if not cells.num_rows:
        raise InputError("empty_input", "The table has no rows.")
    origin, plans = ParseHints.of(cells), []
    for name, column in zip(names, cells.columns, strict=True):
        words = glance(column)
        is_label = name == options.id_column or INDEX_NAME.fullmatch(name)
        type = declared.get(name) or ("ignore" if is_label else inferred_type(column.type, words))
        plan = Plan(name, column, type, name in declared, words)
        plans.append(replace(plan, order=orders.get(name), max_levels=origin.max_levels))

    def words_of(type: str) -> Iterable[str]:
        return (word for plan in plans if plan.type == type for word in plan.words)

    # A column that does not show its own decimal mark or date order follows the others.
    mark = options.decimal_mark or origin.decimal_mark or shown_mark(words_of("numeric"))
    given_order = {True: DAY_FIRST, False: MONTH_FIRST, None: None}[options.day_first]
    habits = {
        "numeric": (mark, options.decimal_mark is not None),
        "datetime": (given_order or shown_order(words_of("datetime")), given_order is not None),
    }
    return [
        replace(p, spelling=habits[p.type][0], settled=habits[p.type][1]) if p.type in habits else p
        for p in plans
    ]


def _warnings(
    table: FeatureTable, names: Sequence[str], readings: Sequence[Reading]
) -> tuple[Notice, ...]:
    notes: dict[str, list[str]] = {code: [] for code in WARNINGS}
    for name, reading in zip(names, readings, strict=True):
        if reading.left_out in LEFT_OUT_WARNINGS:
            notes[LEFT_OUT_WARNINGS[reading.left_out]].append(repr(name))
        elif reading.missing:
            notes["missing_cells"].append(repr(name))
        for code, note in reading.notes.items():
            notes[code].append(note)
    if table.columns and len(notes["missing_cells"]) == len(table.columns):
        blank = np.logical_and.reduce([column.missing for column in table.columns])
        notes["empty_rows"] = [listing((np.flatnonzero(blank) + 1).tolist())] if blank.any() else []
    return tuple(_notice(code, found) for code, found in notes.items() if found)


def _notice(code: str, notes: Sequence[str]) -> Notice:
    rest = f" and {len(notes) - MOST_NAMED:,} more" if len(notes) > MOST_NAMED else ""
    joint = "; " if code == "stray_cells" else ", "
    return Notice(code, f"{WARNINGS[code]}: {joint.join(notes[:MOST_NAMED])}{rest}.")
