"""The one way from cells and options to a Dataset, for files and estimators alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Floats, Integers
from clustering.data.dataset import (
    Dataset,
    Edges,
    Labelings,
    Matrix,
    Table,
    refuse_missing,
    require_edge_column,
)
from clustering.data.inference import ID_NAME, INDEX_NAME, ROWS_TO_JUDGE, is_running
from clustering.data.matrix import require_square
from clustering.data.numbers import is_number
from clustering.data.parsing import decoded, is_opaque, parse_numeric, read_numbers
from clustering.data.raw import EDGE_COLUMNS, RawTable, require_column
from clustering.data.text import is_text
from clustering.errors import InputError, OptionError
from clustering.options.table import CommonOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Notice, listing

LABELING_WARNINGS = {
    "empty_rows": "These rows, counted from 1, have no votes, so their labels say nothing",
    "empty_labeling": "These columns hold no labels",
    "identifier_column": "These columns vote to part every pair; if one names the items, give it "
    "as id_column",
}


def as_dataset(raw: RawTable, options: CommonOptions, max_levels: int | None = None) -> Dataset:
    """Read `raw` as the kind that the options name. A table's cells are left to `read_features`."""
    if options.kind != "table":
        return {"edges": _edges, "labelings": _labelings}.get(options.kind, _matrix)(raw, options)
    return Table(
        ids=raw.ids(options.id_column),
        cells=raw.cells,
        warnings=raw.warnings,
        decimal_mark=raw.decimal_mark,
        index_columns=raw.index_columns,
        max_levels=max_levels,
    )


def _edges(raw: RawTable, options: CommonOptions) -> Dataset:
    raw = _without_row_labels(raw, list(filter(INDEX_NAME.fullmatch, raw.cells.column_names)))
    cells = _with_numbers(raw, ["weight" if raw.has_header else "2"], options)
    return replace(read_edges(cells, raw.has_header), cells=cells, warnings=raw.warnings)


def _labelings(raw: RawTable, options: CommonOptions) -> Dataset:
    names, id_column = raw.cells.column_names, options.id_column
    first = raw.cells.column(0)[0].as_py() if raw.cells.num_rows >= ROWS_TO_JUDGE else None
    suspects = {name for name in names if INDEX_NAME.fullmatch(name) or ID_NAME.fullmatch(name)}
    if isinstance(first, str) and not is_number(first):
        suspects.add(names[0])
    raw = _without_row_labels(raw, list(suspects - {id_column}))
    ids, cells = raw.ids(id_column), raw.cells
    names = [name for name in cells.column_names if name != id_column]
    columns = parallel_map(lambda name: _labels(name, cells[name]), names)
    if not cells.num_rows or all(column.max() < 0 for column in columns):
        raise InputError("empty_input", "No column of the labelings holds a label.")
    labels = dict(zip(names, columns, strict=True))
    warnings = raw.warnings + _labeling_warnings(cells, labels)
    return Labelings(ids=ids, cells=cells, warnings=warnings, labels=labels)


def _matrix(raw: RawTable, options: CommonOptions) -> Dataset:
    raw = with_row_names(raw, options.id_column)
    require_square(raw.cells.shape)
    cells = _with_numbers(raw, raw.cells.column_names, options)
    columns, lines = cells.columns, np.empty(cells.shape)

    def fill(block: slice) -> None:
        for column, line in zip(columns[block], lines[block], strict=True):
            line[:] = column.to_numpy()

    parallel_map(fill, cached_blocks(*lines.shape))
    values = lines if raw.is_transposed else lines.T
    return Matrix(
        ids=raw.ids(None), cells=cells, warnings=raw.warnings, values=values, kind=options.kind
    )


def with_row_names(raw: RawTable, id_column: str | None) -> RawTable:
    """A matrix's cells apart from the names of its rows, with its columns in the rows' order."""
    cells, names = raw.cells, raw.row_names
    if id_column is None and names is None and _leads_with_names(raw):
        id_column = cells.column_names[0]
    if id_column is not None:
        require_column(id_column, cells.column_names)
        names, cells = cells[id_column], cells.drop_columns([id_column])
    if raw.has_header and names is not None:
        spelled = [str(name).strip() for name in names.to_pylist()]
        if sorted(spelled) == sorted(cells.column_names):
            cells = cells.select(spelled)
    elif raw.has_header and cells.num_columns == cells.num_rows:
        names = pa.chunked_array([cells.column_names])
    return replace(raw, cells=cells, row_names=names)


def _leads_with_names(raw: RawTable) -> bool:
    cells = raw.cells
    first, (name, *others) = cells.column(0), cells.column_names
    if not others or is_opaque(first.type):
        return False
    parsed = parse_numeric(name, first, None, settled=False)
    is_index = name in raw.index_columns or INDEX_NAME.fullmatch(name)
    if is_index or 2 * len(parsed.unparsed_rows) > len(first):
        return True
    if len(others) != cells.num_rows or not raw.has_header:
        return False
    return sorted(map(str, first.to_pylist())) == sorted(others) or is_running(parsed.values)


def _without_row_labels(raw: RawTable, suspects: Sequence[str]) -> RawTable:
    """An index is no node and no vote; nor is a suspected id in which no value repeats."""
    cells = raw.cells
    plain = [name for name in suspects if not is_opaque(cells[name].type)]
    unique = {name for name in plain if len(pc.unique(cells[name])) == cells.num_rows}
    names = [name for name in cells.column_names if name in raw.index_columns or name in unique]
    if not names or len(names) == cells.num_columns:
        return raw
    message = f"Left out as labels of the rows: {listing(names)}."
    return raw.changed(cells.drop_columns(names), "identifier_column", message)


def _with_numbers(raw: RawTable, names: Sequence[str], options: CommonOptions) -> pa.Table:
    """Turn the named columns into numbers, or name the cell that is not one."""
    given, wanted = options.decimal_mark, set(names)
    columns = dict(zip(raw.cells.column_names, raw.cells.columns, strict=True))
    for name, column in columns.items():
        is_numbers = pa.types.is_primitive(column.type) and not pa.types.is_temporal(column.type)
        if name in wanted and not is_numbers:
            values = read_numbers(name, column, given or raw.decimal_mark, bool(given))
            columns[name] = pa.array(values, from_pandas=True)
    return pa.table(columns)


def read_edges(cells: pa.Table, has_header: bool = True) -> Edges:
    if not has_header:
        if cells.num_columns not in (2, 3):
            raise InputError(
                "missing_column",
                f"Edges with no header need 2 or 3 columns ({listing(EDGE_COLUMNS)}), "
                f"not {cells.num_columns}.",
            )
        cells = cells.rename_columns(list(EDGE_COLUMNS)[: cells.num_columns])
    ends = [_node_names(name, cells) for name in ("source", "target")]
    if ends[0].type != ends[1].type:
        ends = [end.cast(pa.string()) for end in ends]
    ids, sources, targets = _number_nodes(ends)
    others = cells.drop_columns(["source", "target"])
    return Edges(ids=pa.chunked_array([ids]), sources=sources, targets=targets, others=others)


def _node_names(name: str, cells: pa.Table) -> pa.ChunkedArray:
    require_edge_column(name, cells.column_names)
    names = cells[name]
    if pa.types.is_nested(names.type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not node names.")
    if pc.any(missing := pc.is_null(names, nan_is_null=True)).as_py():
        refuse_missing(name, missing.to_numpy(), "a node name")
    return names if pa.types.is_integer(names.type) else names.cast(pa.string())


def _number_nodes(ends: list[pa.ChunkedArray]) -> tuple[pa.Array, Integers, Integers]:
    """Hash each column on its own thread, then merge the two much shorter lists of names."""
    columns = parallel_map(lambda end: pc.dictionary_encode(end).combine_chunks(), ends)
    codes = [column.indices.to_numpy() for column in columns]
    # Codes count up in order of appearance, so their running maximum finds each one's first row.
    places = [
        2 * np.searchsorted(np.maximum.accumulate(code), np.arange(code.max() + 1, dtype=np.int32))
        for code in codes
    ]
    order = np.argsort(np.concatenate([places[0], places[1] + 1]), kind="stable")
    names = pa.concat_arrays([column.dictionary for column in columns])
    merged = pc.dictionary_encode(names.take(order))
    nodes = np.empty(len(order), np.int32)
    nodes[order] = merged.indices.to_numpy()
    return merged.dictionary, nodes[codes[0]], nodes[len(places[0]) :][codes[1]]


def labeling_weights(names: list[str], given: Mapping[str, float]) -> Floats:
    for name in given:
        require_column(name, names)
    weights = np.array([given.get(name, 1.0) for name in names])
    if not weights.any():
        raise OptionError("invalid_option", "weights: at least one must be more than 0.")
    return weights


def _labeling_warnings(cells: pa.Table, labelings: Mapping[str, Integers]) -> tuple[Notice, ...]:
    unvoted = np.logical_and.reduce([labels < 0 for labels in labelings.values()])
    n_labels = {name: labels.max() + 1 for name, labels in labelings.items()}
    found: dict[str, list[Any]] = {
        "empty_rows": (np.flatnonzero(unvoted) + 1).tolist(),
        "empty_labeling": [name for name, n in n_labels.items() if not n],
        "identifier_column": [
            name for name, n in n_labels.items() if n == len(unvoted) >= ROWS_TO_JUDGE
        ],
    }
    warnings = [
        Notice(c, f"{LABELING_WARNINGS[c]}: {listing(found[c])}.") for c in found if found[c]
    ]
    # Labels stay as written, but R writes NA where it means no vote.
    if with_na := [name for name in labelings if _has_na(cells[name])]:
        message = f"'NA' was read as a label in {listing(with_na)}. Only an empty cell is no vote."
        warnings.insert(0, Notice("na_level", message))
    return tuple(warnings)


def _has_na(cells: pa.ChunkedArray) -> bool:
    encoded = pa.types.is_dictionary(cells.type)
    words = (chunk.dictionary if encoded else chunk for chunk in cells.chunks)
    return is_text(cells.type) and any(pc.equal(part, "NA").true_count for part in words)


def _labels(name: str, cells: pa.ChunkedArray) -> Integers:
    """As int32 labels from 0, whatever the values are, with -1 for an empty cell."""
    if pa.types.is_nested(cells.type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not labels.")
    if pa.types.is_null(cells.type):
        return np.full(len(cells), -1, np.int32)
    cells = cells if is_text(cells.type) else decoded(cells)
    if pa.types.is_dictionary(cells.type):
        # Labels are numbered in order of appearance, whatever the order of the dictionary.
        cells = pa.chunked_array([cells.combine_chunks().indices])
    elif pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return pc.dictionary_encode(cells).combine_chunks().indices.fill_null(-1).to_numpy()
