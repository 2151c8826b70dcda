"""What comes of reading cells as numbers or as dates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from clustering.arrays import Floats, Integers


@dataclass(frozen=True)
class Parsed:
    # NaN for a cell that is missing or stray.
    values: Floats
    # The rows, in order, whose cells are neither values nor words for "missing".
    strays: Integers = field(default_factory=lambda: np.zeros(0, int))
    # The decimal mark or the date order that the cells were read with.
    spelling: str = ""
    # The signs of percent, currencies and measures that were met.
    units: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, values: Floats, strays: Sequence[Integers], spelling: str, units: tuple[str, ...] = ()
    ) -> Self:
        return cls(values, np.sort(np.concatenate([np.zeros(0, int), *strays])), spelling, units)

    def without(self, code: float) -> Self:
        """With each cell that equals `code` missing."""
        return replace(self, values=np.where(self.values == code, np.nan, self.values))
