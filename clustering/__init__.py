"""The mathematics of Fiedler, on arrays: no web, queue or storage.

A table goes through `data`, `features`, `distances`, `graph` and `mixture`; `spectral` strings
those stages together and leaves a `model`. The public interface is what is named here.
"""

from importlib import import_module
from typing import Any

# Each loads from its module on first use, so that reading the options needs no NumPy.
_HOMES = {
    "ConsensusClustering": "estimators.transductive",
    "CorrelationClustering": "estimators.transductive",
    "PairwiseMatrix": "estimators.transductive",
    "SpectralClustering": "estimators.spectral",
    "SpectralEmbedding": "estimators.transductive",
    "load_model": "estimators.persistence",
    "save_model": "estimators.persistence",
    "use_threads": "parallel",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
