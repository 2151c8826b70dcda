"""Reads the `labelings` kind: a row for each item and a column for each clustering."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Floats, Integers
from clustering.data.inference import ROWS_TO_JUDGE
from clustering.data.parsing import decoded
from clustering.data.raw import require_column
from clustering.data.words import is_text
from clustering.errors import InputError, OptionError
from clustering.parallel import parallel_map
from clustering.reporting import Notice, listing


def read_labelings(cells: pa.Table, id_column: str | None) -> dict[str, Integers]:
    """Each column as int32 labels from 0, whatever its values are, with -1 for an empty cell."""
    names = [name for name in cells.column_names if name != id_column]
    labelings = dict(
        zip(names, parallel_map(lambda name: _labels(name, cells[name]), names), strict=True)
    )
    if not cells.num_rows or all(labels.max() < 0 for labels in labelings.values()):
        raise InputError("empty_input", "No column of the labelings holds a label.")
    return labelings


def labeling_weights(names: list[str], given: Mapping[str, float]) -> Floats:
    for name in given:
        require_column(name, names)
    weights = np.array([given.get(name, 1.0) for name in names])
    if not weights.any():
        raise OptionError("invalid_option", "weights: at least one must be more than 0.")
    return weights


def labeling_warnings(cells: pa.Table, labelings: Mapping[str, Integers]) -> tuple[Notice, ...]:
    unvoted = np.logical_and.reduce([labels < 0 for labels in labelings.values()])
    count = len(unvoted)
    findings: list[tuple[str, Sequence[object], str]] = [
        (
            "empty_rows",
            (np.flatnonzero(unvoted) + 1).tolist(),
            "These rows, counted from 1, have no votes, so their labels say nothing",
        ),
        (
            "empty_labeling",
            [name for name, labels in labelings.items() if labels.max() < 0],
            "These columns hold no labels",
        ),
        (
            "identifier_column",
            [
                name
                for name, labels in labelings.items()
                if labels.max() + 1 == count >= ROWS_TO_JUDGE
            ],
            "These columns vote to part every pair; if one names the items, give it as id_column",
        ),
    ]
    warnings = [
        Notice(code, f"{text}: {listing(names)}.") for code, names, text in findings if names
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
