"""Labels new rows with a fitted model, and flags those that it has reason to doubt."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clustering.arrays import Integers
from clustering.reporting import Notice, Progress, listing, silent
from clustering.spectral.model import Placement, SpectralModel
from clustering.table.columns import UNSEEN, Column
from clustering.table.features import match_features

# Each flag's warning: its code, and what it says of the rows.
WARNINGS = {
    "unseen": ("unseen_levels", "Labelled from their other columns, for a level new to the model"),
    "missing": ("missing_cells", "Labelled despite missing cells"),
    "far": ("far_rows", "Far from all the training rows, so their labels say little"),
}


@dataclass(frozen=True)
class Prediction:
    placement: Placement
    # For each name in WARNINGS, whether each row has that fault.
    flags: dict[str, Integers]
    warnings: tuple[Notice, ...]

    @property
    def columns(self) -> dict[str, Integers]:
        """All that is told about each row."""
        placed = self.placement
        return {"label": placed.labels, "confidence": placed.confidence} | self.flags


def predict_rows(model: SpectralModel, cells: pa.Table, progress: Progress = silent) -> Prediction:
    """Columns are matched by name, and those that the model does not use are passed over."""
    table = match_features(cells, model.fields)
    placement = model.place(table, progress)
    flags = {name: np.zeros(table.n_rows, bool) for name in WARNINGS} | {"far": placement.far}
    culprits: dict[str, list[str]] = {name: [] for name in WARNINGS}
    for column in table.columns:
        unseen = _unseen(column, cells[column.field.name])
        for name, rows in (("unseen", unseen), ("missing", column.missing & ~unseen)):
            if rows.any():
                flags[name] |= rows
                culprits[name].append(column.field.name)
    warnings = (_warning(name, rows, culprits[name]) for name, rows in flags.items() if rows.any())
    return Prediction(placement, flags, tuple(warnings))


def _unseen(column: Column, cells: pa.ChunkedArray) -> Integers:
    if column.field.is_categorical:
        return column.values == UNSEEN
    if column.field.type == "ordinal":
        # A new level has no place in the order, so it was read as missing.
        return column.missing & ~cells.is_null(nan_is_null=True).to_numpy()
    return np.zeros(len(column.values), bool)


def _warning(flag: str, rows: Integers, columns: list[str]) -> Notice:
    code, text = WARNINGS[flag]
    where = f" in {listing(columns)}" if columns else ""
    return Notice(code, f"{text}{where}: {np.count_nonzero(rows):,} of {len(rows):,} rows.")
