"""Options of the `embedding` and `distances` methods."""

from dataclasses import dataclass

from clustering.options.spectral import GraphOptions
from clustering.options.table import TableOptions


@dataclass(frozen=True, kw_only=True)
class EmbeddingOptions(GraphOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class DistancesOptions(TableOptions):
    pass
