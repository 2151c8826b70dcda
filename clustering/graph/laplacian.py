"""The Laplacian eigenproblem (diag(r) - W) f = lambda B f.

B holds the degrees r for the symmetric and random-walk Laplacians, which share their eigenvalues,
and the nodes' sample weights for the unnormalised one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.arrays import Floats, Mask
from clustering.errors import LimitError
from clustering.graph.graph import Graph, null_vectors
from clustering.linalg.operator import Operator, row_sums
from clustering.linalg.solvers import solve
from clustering.linalg.subspace import column_dots, fixed_signs
from clustering.reporting import Notice

# The default tolerance is tight while that is cheap. The loose one leaves a vector about 1% off.
TIGHT_NODES, TIGHT_TOLERANCE, LOOSE_TOLERANCE = 2000, 1e-6, 1e-2
# Nodes times eigenvectors. The solvers hold about ten arrays of this size.
MOST_CELLS = 100_000_000
# Below this share of the mean degree, dividing by a node's degree magnifies the solver's error.
FAINT_DEGREE = 1e-4


@dataclass(frozen=True)
class Spectrum:
    graph: Graph
    laplacian: str
    # Ascending, and exactly 0 once for each component.
    eigenvalues: Floats
    # One column f for each eigenvalue, with f' B f = 1 and its largest entry positive. The first
    # is constant.
    vectors: Floats
    solver: str
    # The largest norm of L u - lambda u over the unit eigenvectors.
    residual: float
    # Each node's total weight, self-loop included.
    degrees: Floats
    converged: bool

    @property
    def is_normalised(self) -> bool:
        """Only such eigenvalues can be held against what chance gives."""
        return self.laplacian != "unnormalised"

    @property
    def summary(self) -> dict[str, Any]:
        """The eigensolve's part of a result."""
        return {
            "eigenvalues": self.eigenvalues.tolist(),
            "eigensolver": {"name": self.solver, "residual": self.residual},
            "n_components": self.graph.n_components,
        }

    @property
    def warnings(self) -> tuple[Notice, ...]:
        if self.converged:
            return ()
        message = (
            f"The eigensolver reached its limit of work with a residual of {self.residual:.2g}, "
            "so the eigenvectors are approximate."
        )
        return (Notice("eigensolve_not_converged", message),)


def smallest_eigenpairs(
    graph: Graph,
    count: int,
    laplacian: str,
    rng: np.random.Generator,
    tolerance: float | None = None,
) -> Spectrum:
    """`tolerance` is about the error allowed in a unit eigenvector; eigenvalues are closer."""
    size = graph.n_nodes
    count = min(count, size)
    if size * count > MOST_CELLS:
        raise LimitError(
            "too_many_eigenvectors",
            f"{count:,} eigenvectors of {size:,} nodes are past the limit of {MOST_CELLS:,} "
            "numbers. Ask for fewer clusters or dimensions.",
        )
    degrees, regularisation = row_sums(graph.weights), graph.regularisation
    reach = degrees + regularisation * graph.sample_weight
    measure, unit = _measure(reach, graph.sample_weight, laplacian)
    vectors = null_vectors(graph.components, measure, count)
    values, solver, residual, converged = np.zeros(vectors.shape[1]), "components", 0.0, True
    if wanted := count - len(values):
        scale = (unit * measure) ** -0.5
        overlay = np.sqrt(regularisation / graph.sample_weight.sum()) * graph.sample_weight * scale
        operator = Operator(
            graph.weights,
            scale,
            reach / (unit * measure),
            overlay[:, None] if regularisation else None,
            vectors * np.sqrt(measure)[:, None],
        )
        tolerance = tolerance or (TIGHT_TOLERANCE if size <= TIGHT_NODES else LOOSE_TOLERANCE)
        solver, pairs = solve(operator, wanted, tolerance, rng)
        found, units = pairs.values[:wanted], np.ascontiguousarray(pairs.vectors[:, :wanted])
        misfit = operator.multiplier(units.dtype)(units, minus=units * found.astype(units.dtype))
        residual = unit * float(column_dots(misfit, misfit).max()) ** 0.5
        converged, faint = pairs.converged, measure < FAINT_DEGREE * measure.mean()
        units = _restore_faint_nodes(operator, found, units, faint)
        values = np.concatenate([values, unit * np.maximum(found, 0)])
        vectors = np.hstack([vectors, units / np.sqrt(measure)[:, None]])
    vectors = fixed_signs(vectors)
    return Spectrum(graph, laplacian, values, vectors, solver, residual, degrees, converged)


def _measure(degrees: Floats, sample_weight: Floats, laplacian: str) -> tuple[Floats, float]:
    """The diagonal of B, and the unit in which the eigenvalues lie between 0 and 2."""
    if laplacian == "unnormalised":
        return sample_weight, float((degrees / sample_weight).max()) or 1.0
    # An isolated node has no degree to be weighed by, and any positive weight serves.
    return np.where(degrees > 0, np.maximum(degrees, 1e-300), degrees.mean() or 1.0), 1.0


def _restore_faint_nodes(operator: Operator, values: Floats, units: Floats, faint: Mask) -> Floats:
    """Take an outlier's entries from its neighbours', by the eigenvalue equation.

    The true entries are tiny, far below the solver's error. Large ones are right as they stand:
    they belong to a vector that lives on the outliers themselves.
    """
    if not faint.any():
        return units
    units, scale = units.astype(float), operator.scale[:, None]
    slack = operator.diagonal[faint, None] - values
    doubtful = (np.abs(units[faint]) < FAINT_DEGREE**0.5) & (np.abs(slack) > FAINT_DEGREE)
    units[faint] = np.where(doubtful, 0, units[faint])
    pulled = scale[faint] * (operator.weights[np.flatnonzero(faint)] @ (scale * units))
    units[faint] = np.divide(pulled, slack, out=units[faint], where=doubtful)
    return units
