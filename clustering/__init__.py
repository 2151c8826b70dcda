"""The mathematics of Fiedler, on arrays: no web, queue or storage.

A table goes through `data`, `features`, `distances`, `graph` and `mixture`; `spectral` strings
those stages together and leaves a `model`. The public interface is what is named here.
"""

from importlib import import_module
from typing import Any

# They load on first use, so that reading the options needs no NumPy.
__all__ = [
    "ConsensusClustering",
    "CorrelationClustering",
    "PairwiseMatrix",
    "SpectralClustering",
    "SpectralEmbedding",
    "load_model",
    "save_model",
    "use_threads",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "parallel" if name == "use_threads" else "estimators.public"
    return getattr(import_module(f"{__name__}.{home}"), name)
