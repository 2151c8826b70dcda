"""Decides each column's type and which columns are features, and says so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from clustering.errors import InputError, OptionError
from clustering.options.table import TableOptions
from clustering.parallel import spread
from clustering.reporting import Notice, listing, suggestion
from clustering.table.cells import read_column
from clustering.table.columns import Column, Field, Table

# An integer column with no more values than this may well be a coded category.
FEW_INTEGERS = 10
# Text is an identifier or prose, not a category, when nearly every row has its own value.
UNIQUE_SHARE = 0.9
# In fewer rows than this, real categories can all differ by chance.
ROWS_TO_JUDGE = 20


@dataclass(frozen=True)
class Features:
    table: Table
    # For every input column: its name and type, and why it was left out if it was.
    columns: list[dict[str, Any]]
    warnings: tuple[Notice, ...]


def read_features(cells: pa.Table, options: TableOptions) -> Features:
    """Type the columns of `cells`. Declared types win; the rest follow the Arrow types."""
    orders = options.level_order or {}
    declared: dict[str, str] = dict.fromkeys(orders, "ordinal") | (options.column_types or {})
    for name in [*declared, *([options.id_column] if options.id_column else [])]:
        require_column(name, cells.column_names)
    if not cells.num_rows:
        raise InputError("empty_input", "The table has no rows.")

    def read(name: str) -> tuple[Column | None, dict[str, Any]]:
        type = declared.get(name) or _inferred_type(name, cells[name].type)
        about: dict[str, Any] = {"name": name, "type": type, "declared": name in declared}
        if name == options.id_column or type == "ignore":
            reason = "id" if name == options.id_column else "declared"
            return None, about | {"type": "ignore", "left_out": reason}
        column = _read_in_order(name, type, cells[name], orders.get(name))
        about["missing"] = int(column.missing.sum())
        if column.field.levels:
            about["n_levels"] = len(column.field.levels)
        if fault := _reason_to_leave_out(column, about):
            return None, about | {"left_out": fault}
        return column, about

    columns, abouts = zip(*spread(read, cells.column_names), strict=True)
    table = Table(tuple(filter(None, columns)), cells.num_rows)
    if not table.columns and all(about["left_out"] != "constant" for about in abouts):
        reasons = ", ".join(f"{about['name']!r} ({about['left_out']})" for about in abouts[:8])
        raise InputError("no_features", f"No column is left to cluster on: {reasons}.")
    return Features(table, list(abouts), tuple(_warnings(table, abouts)))


def match_features(cells: pa.Table, fields: Sequence[Field]) -> Table:
    """Read new rows as the training rows were read, matching columns by name."""
    present = set(cells.column_names)
    if absent := [field.name for field in fields if field.name not in present]:
        raise InputError("missing_column", f"The model needs the columns {listing(absent)}.")
    columns = spread(lambda f: read_column(f.name, f.type, cells[f.name], f.levels), fields)
    return Table(tuple(columns), cells.num_rows)


def require_column(name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise OptionError(
            "unknown_column", f"The table has no column {name!r}. {suggestion(name, names)}"
        )


def _inferred_type(name: str, type: pa.DataType) -> str:
    if pa.types.is_nested(type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not values.")
    if pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal(type):
        return "numeric"
    if pa.types.is_timestamp(type) or pa.types.is_date(type):
        return "datetime"
    return "numeric" if pa.types.is_null(type) else "categorical"


def _read_in_order(
    name: str, type: str, cells: pa.ChunkedArray, order: Sequence[str] | None
) -> Column:
    """Read a column, holding ordinal text to the order that the caller gave."""
    column = read_column(name, type, cells)
    if order is not None:
        if type != "ordinal":
            raise OptionError("unused_option", f"level_order: {name!r} is {type}, not ordinal.")
        if absent := sorted(set(column.field.levels) - set(order)):
            raise OptionError("invalid_option", f"level_order: {name!r} lacks {listing(absent)}.")
        return read_column(name, type, cells, list(dict.fromkeys(order)))
    if type == "ordinal":
        try:
            return read_column(name, type, cells, sorted(column.field.levels, key=float))
        except ValueError:
            return column
    return column


def _reason_to_leave_out(column: Column, about: dict[str, Any]) -> str | None:
    present = len(column.values) - about["missing"]
    if not present:
        return "empty"
    if not column.field.is_categorical:
        return "constant" if np.nanmin(column.values) == np.nanmax(column.values) else None
    levels = len(column.field.levels)
    if levels == 1 and not about["missing"]:
        return "constant"
    unique = present >= ROWS_TO_JUDGE and levels > UNIQUE_SHARE * present
    return "identifier" if unique and not about["declared"] else None


def _is_few_integers(column: Column) -> bool:
    head = column.values[:2000]
    seen = np.unique(head[~np.isnan(head)])
    # Two values are the same distance apart however they are read.
    few = 2 < len(seen) <= min(FEW_INTEGERS, len(head) // 3)
    return few and bool((seen == seen.round()).all())


def _warnings(table: Table, abouts: Sequence[dict[str, Any]]) -> list[Notice]:
    def left_out(*reasons: str) -> list[str]:
        return [about["name"] for about in abouts if about.get("left_out") in reasons]

    guessed = {a["name"] for a in abouts if a["type"] == "numeric" and not a["declared"]}
    gapped = [a["name"] for a in abouts if a.get("missing") and "left_out" not in a]
    blank = np.zeros(0, bool)
    if gapped and len(gapped) == len(table.columns):
        blank = np.logical_and.reduce([column.missing for column in table.columns])
    findings: list[tuple[str, Sequence[object], str]] = [
        (
            "constant_column",
            left_out("constant", "empty"),
            "Left out for holding one value or none",
        ),
        (
            "identifier_column",
            left_out("identifier"),
            "Left out as identifiers or free text; declare them categorical to keep them",
        ),
        (
            "few_integers",
            [
                c.field.name
                for c in table.columns
                if c.field.name in guessed and _is_few_integers(c)
            ],
            "Read as numbers, but so few integers may be codes; if so, declare them categorical",
        ),
        ("missing_cells", gapped, "Every row was kept, though these columns have missing cells"),
        (
            "empty_rows",
            (np.flatnonzero(blank) + 1).tolist(),
            "These rows, counted from 1, have no values, so their labels say little",
        ),
    ]
    return [Notice(code, f"{text}: {listing(names)}.") for code, names, text in findings if names]
