"""Options of correlation and consensus clustering."""

from dataclasses import dataclass

from clustering.options.table import TableOptions


@dataclass(frozen=True, kw_only=True)
class CorrelationOptions(TableOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class ConsensusOptions(TableOptions):
    pass
