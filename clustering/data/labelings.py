"""Reads the `labelings` kind: a row for each item and a column for each clustering."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clustering.arrays import Floats, Integers
from clustering.data.columns import require_column
from clustering.data.inference import ROWS_TO_JUDGE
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


def labeling_warnings(labelings: Mapping[str, Integers]) -> tuple[Notice, ...]:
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
    return tuple(
        Notice(code, f"{text}: {listing(names)}.") for code, names, text in findings if names
    )


def _labels(name: str, cells: pa.ChunkedArray) -> Integers:
    if pa.types.is_nested(cells.type):
        raise InputError("invalid_cell", f"Column {name!r} holds lists or objects, not labels.")
    if pa.types.is_null(cells.type):
        return np.full(len(cells), -1, np.int32)
    encoded = pc.dictionary_encode(cells).unify_dictionaries().combine_chunks()
    values = encoded.dictionary
    blank = pc.is_null(values, nan_is_null=True)
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        blank = pc.or_kleene(blank, pc.equal(values, ""))
    indices = pc.fill_null(encoded.indices.cast(pa.int32()), len(values)).to_numpy()
    used = np.bincount(indices, minlength=len(values) + 1) > 0
    used &= ~np.append(blank.to_numpy(zero_copy_only=False), True)
    return np.where(used, np.cumsum(used) - 1, -1).astype(np.int32)[indices]
