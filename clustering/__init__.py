"""The mathematics of Fiedler, on arrays: no web, queue or files.

A table goes through `table`, `distances`, `affinity`, `eigensolve`, `kmeans` and `refinement`;
`spectral` strings those stages together. The public door is the estimators named here.
"""

from importlib import import_module
from typing import Any

__all__ = [
    "ConsensusClustering",
    "CorrelationClustering",
    "PairwiseMatrix",
    "SpectralClustering",
    "SpectralEmbedding",
    "use_threads",
]


def __getattr__(name: str) -> Any:
    """The estimators load on first use, so that reading the options needs no NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("clustering.estimators"), name)
