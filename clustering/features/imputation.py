"""Nearest-donor imputation.

At their column's mean, missing cells would put rows between the clusters, and bridge them.
"""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.linalg.euclidean import by_rows

# For rows, donors and a count: each row's nearest donors and its squared distances to them.
Search = Callable[[Floats, Floats, int], tuple[Integers, Floats]]


def impute(
    points: Floats, donors: Floats, n_donors: int, nearest: Search, within: float = np.inf
) -> None:
    """Replace each NaN in `points` with the mean of that cell in the row's nearest donors.

    A donor counts only if it has the cell and its squared distance is under `within`. A cell with
    no such donor stays NaN.
    """
    incomplete = np.flatnonzero(np.isnan(points).any(axis=1))
    if not len(incomplete):
        return
    rows = points[incomplete]
    near, squares = nearest(rows, donors, min(n_donors, len(donors)))
    chosen = by_rows(near, (squares < within).astype(donors.dtype), len(donors))
    present = donors == donors
    means = chosen @ np.where(present, donors, 0)
    with np.errstate(invalid="ignore"):
        means /= chosen @ (present[:, :1] if present.all() else present)
    points[incomplete] = np.where(rows == rows, rows, means)
