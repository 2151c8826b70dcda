"""The graph that the eigensolve cuts."""

from dataclasses import dataclass, field
from typing import Any

from clustering.arrays import Floats, Weights


@dataclass(frozen=True)
class Graph:
    # Between nodes, summed over the rows that they stand for.
    weights: Weights
    # How many rows each node stands for.
    sample_weight: Floats
    # How it was built, for the result.
    about: dict[str, Any] = field(default_factory=dict)
    # Whether each eigenvector counts by how much of the affinity it explains, as in a diffusion
    # map. Under a wide kernel the later ones are mostly noise.
    damped: bool = False
    # Weight per unit of mass that each node also spreads evenly over all rows (Amini et al. 2013).
    regularisation: float = 0.0

    @property
    def n_nodes(self) -> int:
        return len(self.sample_weight)
