"""Nearest-donor imputation.

At their column's mean, missing cells would put rows between the clusters, and bridge them.
"""

from collections.abc import Callable

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.parallel import cached_blocks, parallel_map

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

    def fill(block: slice) -> None:
        own = points[incomplete[block]]
        near, squares = nearest(own, donors, min(n_donors, len(donors)))
        rows, columns = np.nonzero(np.isnan(own))
        offered = donors[near[rows], columns[:, None]]
        usable = ~np.isnan(offered) & (squares < within)[rows]
        with np.errstate(invalid="ignore"):
            means = offered.sum(axis=1, where=usable) / usable.sum(axis=1)
        points[incomplete[block][rows], columns] = means

    parallel_map(fill, cached_blocks(len(incomplete), len(donors)))
