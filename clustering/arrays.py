"""Names for the array types that pass between stages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]
# A column's cells: floats or integer codes, as its Field says.
Cells: TypeAlias = NDArray[Any]
# Rows as a fitted metric encodes them, one per line. Only that metric knows what they mean.
Points: TypeAlias = NDArray[Any]
# A symmetric matrix of affinities: an ndarray or a scipy.sparse.csr_array.
Weights: TypeAlias = Any


def group_sums(groups: Integers, values: Floats, count: int = 0) -> Floats:
    """A weighted `bincount`, which NumPy types as integers, and gives as integers when empty."""
    return np.bincount(groups, values, count).astype(float, copy=False)
