"""Names for the array types that pass between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Integers: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
# Rows as a fitted metric encodes them, one per line. Only that metric knows what they mean.
Points: TypeAlias = NDArray[Any]
# A symmetric matrix of affinities: an ndarray or a scipy.sparse.csr_array.
Weights: TypeAlias = Any
