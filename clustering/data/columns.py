"""Decides each column's type and which columns are features, and says so."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from clustering.arrays import Mask
from clustering.data.column_types import COLUMN_TYPES, Field, Plan, Reading
from clustering.data.dataset import Table
from clustering.data.inference import INDEX_NAME, inferred_type, sample_words
from clustering.data.parsing import is_opaque
from clustering.data.raw import require_column
from clustering.data.table import Column, FeatureTable
from clustering.errors import InputError, OptionError
from clustering.options.table import TableOptions
from clustering.parallel import parallel_map
from clustering.reporting import Notice, listing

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
    unseen: dict[str, Mask]
    warnings: tuple[Notice, ...]


def read_features(dataset: Table, options: TableOptions) -> Features:
    """Type the columns, of which one at least must be of use. Declared types win."""
    features = survey_features(dataset, options)
    columns = features.columns
    if not features.table.columns and all(c["left_out"] != "constant" for c in columns):
        reasons = ", ".join(f"{c['name']!r} ({c['left_out']})" for c in columns[:MOST_NAMED])
        raise InputError("no_features", f"No column is left to cluster on: {reasons}.")
    return features


def survey_features(dataset: Table, options: TableOptions) -> Features:
    cells, options = dataset.cells, dataset.completed(options)
    columns = dict(zip(cells.column_names, cells.columns, strict=True))
    declared, orders = _checked_types(options, cells.column_names), options.level_order or {}
    words = {name: sample_words(column) for name, column in columns.items()}

    def type_of(name: str) -> str:
        is_index = name in dataset.index_columns or INDEX_NAME.fullmatch(name)
        is_label = is_index or name == options.id_column
        return "ignore" if is_label else inferred_type(columns[name].type, words[name])

    types = {name: declared.get(name) or type_of(name) for name in words}
    # A column that does not show its own decimal mark or date order follows the others.
    spellings = {
        type: column_type.spelling(
            (word for name in types if types[name] == type for word in words[name]),
            options,
            dataset.decimal_mark,
        )
        for type, column_type in COLUMN_TYPES.items()
    }

    def read(name: str) -> Reading:
        type, column, is_declared = types[name], columns[name], name in declared
        if name == options.id_column:
            reason = "id"
        elif type == "ignore":
            reason = "declared" if is_declared else "index"
        elif options.weight_of(name) == 0:
            reason = "zero_weight"
        elif not is_opaque(column.type):
            order, most = orders.get(name), dataset.max_levels
            plan = Plan(name, column, is_declared, words[name], spellings[type], order, most)
            return COLUMN_TYPES[type].read(plan)
        elif is_declared:
            raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not values.")
        else:
            reason = "nested"
        return Reading(Field(name, "ignore"), left_out=reason)

    readings = _each(read, types, cells.num_rows)
    if all(reading.left_out for reading in readings):
        # With nothing else to go on, numbers that looked like an identifier are the data.
        readings = [
            replace(r, left_out=None) if r.left_out == "identifier" and r.values is not None else r
            for r in readings
        ]
    used = (Column(r.field, r.values) for r in readings if r.values is not None and not r.left_out)
    table = FeatureTable(tuple(used), cells.num_rows)
    summaries = [_summary(reading, reading.field.name in declared) for reading in readings]
    return Features(table, summaries, _warnings(table, readings))


def match_rows(cells: pa.Table, fields: Sequence[Field]) -> Matched:
    """Read new rows as the training rows were read, matching columns by name. A cell that cannot
    be read counts as missing.
    """
    columns = dict(zip(cells.column_names, cells.columns, strict=True))
    # An object or a list that is missing in every row has not been spread over its parts.
    for name in {field.name for field in fields} - columns.keys():
        for parent in cells.column_names:
            if name.startswith(f"{parent}.") and cells[parent].null_count == cells.num_rows:
                columns[name] = cells[parent]
    if absent := [field.name for field in fields if field.name not in columns]:
        raise InputError("missing_column", f"The model needs the columns {listing(absent)}.")
    found = _each(lambda f: f.column_type.read_again(f, columns[f.name]), fields, cells.num_rows)
    pairs = list(zip(fields, found, strict=True))
    table = FeatureTable(tuple(Column(field, new.values) for field, new in pairs), cells.num_rows)
    unseen = {field.name: new.unseen for field, new in pairs if new.unseen is not None}
    faults = [new.fault for new in found if new.fault]
    return Matched(table, unseen, (_notice("stray_cells", faults),) if faults else ())


def _each(work: Callable[[Any], Outcome], items: Iterable[Any], n_rows: int) -> list[Outcome]:
    return parallel_map(work, items) if n_rows >= THREADED_ROWS else list(map(work, items))


def _checked_types(options: TableOptions, names: Sequence[str]) -> dict[str, str]:
    declared = options.declared_types()
    for name in options.named_columns():
        require_column(name, names)
        if name in (options.level_order or {}) and declared[name] != "ordinal":
            raise OptionError(
                "unused_option", f"level_order: {name!r} is {declared[name]}, not ordinal."
            )
    return declared


def _summary(reading: Reading, declared: bool) -> dict[str, Any]:
    field = reading.field
    facts = {"name": field.name, "declared": declared, "type": field.type}
    facts |= {"missing": reading.missing, "n_levels": len(field.levels) or None}
    facts |= {"left_out": reading.left_out}
    return {key: fact for key, fact in facts.items() if fact is not None}


def _warnings(table: FeatureTable, readings: Sequence[Reading]) -> tuple[Notice, ...]:
    notes: dict[str, list[str]] = {code: [] for code in WARNINGS}
    for reading in readings:
        name = reading.field.name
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
