"""Labels new rows with a fitted model, and flags those that it has reason to doubt."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers
from clustering.data.columns import match_rows
from clustering.model.model import SpectralModel
from clustering.reporting import Notice, Progress, listing, silent

# Each flag's warning: its code, and what it says of the rows.
WARNINGS = {
    "unseen": ("unseen_levels", "Labelled from their other columns, for a level new to the model"),
    "missing": ("missing_cells", "Labelled despite missing cells"),
    "far": ("far_rows", "Labelled though far from all the training rows"),
}


@dataclass(frozen=True)
class Prediction:
    """An entry for each row in every array."""

    labels: Integers
    confidence: Floats
    embedding: Floats
    # Whether the row has a level that is new to the model, has a missing cell, or is far from
    # all the training rows.
    unseen: Integers
    missing: Integers
    far: Integers
    warnings: tuple[Notice, ...]

    @property
    def flags(self) -> dict[str, Integers]:
        return {flag: getattr(self, flag) for flag in WARNINGS}


def predict_rows(model: SpectralModel, cells: pa.Table, progress: Progress = silent) -> Prediction:
    """Columns are matched by name, and those that the model does not use are passed over."""
    matched = match_rows(cells, model.fields)
    placement = model.predict(matched.table, progress)
    missing = {
        column.field.name: column.missing & ~matched.unseen.get(column.field.name, np.False_)
        for column in matched.table.columns
    }
    by_column = {"unseen": matched.unseen, "missing": missing, "far": model.outlying(matched.table)}
    flags = {
        flag: reduce(np.logical_or, columns.values(), np.zeros(cells.num_rows, bool))
        for flag, columns in by_column.items()
    }
    flags["far"] |= placement.far
    warnings = [_warning(f, rows, by_column[f]) for f, rows in flags.items() if rows.any()]
    return Prediction(
        placement.labels,
        placement.confidence,
        placement.embedding,
        **flags,
        warnings=(*matched.warnings, *warnings),
    )


def _warning(flag: str, rows: Integers, by_column: dict[str, Integers]) -> Notice:
    code, text = WARNINGS[flag]
    columns = sorted(name for name, found in by_column.items() if found.any())
    where = f" in {listing(columns)}" if columns else ""
    return Notice(code, f"{text}{where}: {np.count_nonzero(rows):,} of {len(rows):,} rows.")
