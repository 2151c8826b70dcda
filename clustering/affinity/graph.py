"""The graph that the eigensolve cuts."""

from dataclasses import dataclass, field
from typing import Any

from clustering.arrays import Floats, Weights


@dataclass(frozen=True)
class Graph:
    # Between nodes, summed over the rows that they stand for.
    weights: Weights
    # How many rows each node stands for.
    masses: Floats
    # How it was built, for the result.
    about: dict[str, Any] = field(default_factory=dict)
