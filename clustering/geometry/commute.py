"""Commute times: the steps that a random walk expects to take from a node to another and back.

They are squared Euclidean distances (Fouss, Pirotte, Renders and Saerens 2007).
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from clustering.arrays import Floats
from clustering.data.matrix import mirror
from clustering.errors import InputError
from clustering.graph.graph import Graph
from clustering.graph.laplacian import Spectrum, smallest_eigenpairs
from clustering.linalg.scaling import from_kernel
from clustering.reporting import listing

# Below this share of the largest degree, an eigenvalue or a pivot is lost in rounding.
RESOLVED_SHARE = 1e-13


def commute_times(graph: Graph) -> Floats:
    """vol (G_ii + G_ll - 2 G_il), in cubic time.

    G inverts the Laplacian with one node tied to the ground. It gives the same differences as the
    pseudo-inverse, and needs no eigenvalues.
    """
    _require_connected(graph)
    weights = graph.weights
    matrix = (-weights).toarray() if sparse.issparse(weights) else np.negative(weights, dtype=float)
    degrees = -matrix.sum(axis=1)
    if len(degrees) == 1:
        return np.zeros((1, 1))
    matrix.flat[:: len(degrees) + 1] += degrees
    ground = degrees.argmax()
    matrix[ground, ground] += degrees[ground]
    # The transposes give LAPACK the column order in which it works in place.
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
    if failed or (factor.diagonal() ** 2 < RESOLVED_SHARE * degrees).any():
        raise _nearly_disconnected()
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = mirror(lapack.dpotri(factor, overwrite_c=True)[0].T)
        matrix *= degrees.sum()
        if not np.isfinite(4 * len(degrees) * matrix.diagonal()).all():
            raise _nearly_disconnected()
    times = from_kernel(matrix)
    return np.maximum(times, 0, out=times)


def commute_coordinates(
    graph: Graph, count: int, rng: np.random.Generator, tolerance: float
) -> tuple[Floats, Spectrum]:
    """sqrt(vol / lambda_t) v_t for the first `count` non-zero eigenpairs."""
    _require_connected(graph)
    nodes = replace(graph, sample_weight=np.ones(graph.n_nodes))
    spectrum = smallest_eigenpairs(nodes, count + 1, "unnormalised", rng, tolerance)
    values = spectrum.eigenvalues[1:]
    if values[0] < RESOLVED_SHARE * spectrum.degrees.max():
        raise _nearly_disconnected()
    return spectrum.vectors[:, 1:] * np.sqrt(spectrum.degrees.sum() / values), spectrum


def _require_connected(graph: Graph) -> None:
    sizes = np.bincount(graph.components)
    if len(sizes) > 1:
        raise InputError(
            "disconnected_graph",
            f"Commute times between components are infinite, and this graph has {len(sizes):,}, "
            f"of {listing(sizes.tolist())} nodes. Send one at a time, or link them.",
        )


def _nearly_disconnected() -> InputError:
    return InputError(
        "disconnected_graph",
        "Parts of the graph are linked too faintly for their commute times to be computed.",
    )
