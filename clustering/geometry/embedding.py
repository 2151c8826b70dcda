"""The `embedding` method: coordinates from a graph's Laplacian, or from distances directly."""

from dataclasses import replace
from typing import Any

import numpy as np

from clustering.arrays import Floats
from clustering.data.dataset import Matrix, Pairwise, Table
from clustering.data.table import DistinctRows, distinct_rows
from clustering.errors import InputError, OptionError
from clustering.geometry.commute import commute_coordinates
from clustering.geometry.distances import (
    Rows,
    negative_type,
    require_few_items,
    rows_of,
    squares_of,
)
from clustering.graph.adjacency import given_graph
from clustering.graph.build import row_graph
from clustering.graph.graph import Graph
from clustering.graph.laplacian import (
    LOOSE_TOLERANCE,
    TIGHT_NODES,
    TIGHT_TOLERANCE,
    Spectrum,
    smallest_eigenpairs,
)
from clustering.graph.sample import RowGraph
from clustering.linalg.scaling import classical_scaling
from clustering.linalg.subspace import fixed_signs
from clustering.options.spectral import EmbeddingOptions
from clustering.reporting import Notice, Progress
from clustering.result import Result

EIGENMAP_DIMENSIONS = 2
# Unless told, coordinates that can be exact are so up to this many items, and else truncated.
EXACT_ITEMS, TRUNCATED_DIMENSIONS = 1000, 10
# Coordinates are the product here, so a large graph's are held closer than a clustering needs.
COORDINATE_TOLERANCE = 1e-3
# Below this eigenvalue, parts of a graph are as good as unlinked, and each is drawn as one point.
LEAST_CONNECTIVITY = 1e-6


def embed(
    dataset: Pairwise, options: EmbeddingOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    progress("distances", 0.2)
    method = _euclidean if options.embedding == "euclidean" else _spectral
    coordinates, found, warnings = method(dataset, options, rng, progress)
    summary = {"embedding": options.embedding, "n_dimensions": coordinates.shape[1]} | found
    return Result(summary=summary, warnings=warnings, embedding=np.ascontiguousarray(coordinates))


def _euclidean(
    dataset: Pairwise, options: EmbeddingOptions, rng: np.random.Generator, progress: Progress
) -> tuple[Floats, dict[str, Any], tuple[Notice, ...]]:
    squares, summary = squares_of(dataset, options, rng, "An eigenmap has no such limit.")
    progress("eigensolve", 0.45)
    count = _dimensions(options, len(squares.matrix), len(squares.matrix))
    # One more axis shows whether any is left out. The input's rounding alone makes small ones.
    points, values = classical_scaling(squares.matrix, count + 1)
    rank = max(1, int(np.count_nonzero(values > np.sqrt(len(points)) * squares.error)))
    coordinates, values = fixed_signs(points[:, : min(count, rank)]), values[: min(count, rank)]
    verdict, warnings = negative_type(squares), squares.warnings
    if not verdict["negative_type"]:
        message = (
            "The squared distances are not of negative type, so no points have these distances. "
            "The coordinates leave out the negative eigenvalues and only approximate them."
        )
        warnings += (Notice("not_negative_type", message),)
    found = {"exact": rank <= count and verdict["negative_type"], "eigenvalues": values.tolist()}
    return coordinates, found | verdict | summary, warnings


def _spectral(
    dataset: Pairwise, options: EmbeddingOptions, rng: np.random.Generator, progress: Progress
) -> tuple[Floats, dict[str, Any], tuple[Notice, ...]]:
    summary: dict[str, Any]
    if isinstance(dataset, Table) or (isinstance(dataset, Matrix) and dataset.is_metric):
        rows = rows_of(dataset, options, rng)
        distinct = distinct_rows(rows.table)
        _dimensions(options, distinct.table.n_rows, rows.table.n_rows)
        progress("affinity", 0.3)
        built = _connected_graph(rows, distinct, options, rng)
        graph, warnings, summary, size = built.graph, rows.warnings, rows.summary, rows.table.n_rows
    else:
        (graph, warnings), built, summary = given_graph(dataset, options), None, {}
        size = graph.n_nodes
    progress("eigensolve", 0.45)
    count = _dimensions(options, graph.n_nodes, size)
    if options.embedding == "commute_time":
        coordinates, spectrum = commute_coordinates(graph, count, rng, _tolerance(graph))
        summary = {"exact": count == size - 1} | summary
    else:
        coordinates, spectrum = _eigenmap(graph, count, options.laplacian, rng)
    if built:
        coordinates = built.on_rows(distinct, coordinates)
    if graph.n_components > 1:
        message = (
            f"The graph has {graph.n_components:,} components, so the first "
            f"{min(count, graph.n_components - 1):,} of the coordinates only tell them apart."
        )
        warnings += (Notice("disconnected_graph", message),)
    summary = {"affinity": graph.summary} | spectrum.summary | summary
    return coordinates, summary, warnings + spectrum.warnings


def _connected_graph(
    rows: Rows, distinct: DistinctRows, options: EmbeddingOptions, rng: np.random.Generator
) -> RowGraph:
    """The automatic bandwidth is narrow, unless that would leave the graph nearly disconnected.

    Coordinates would then only tell apart categories, or groups that lie far from each other.
    """
    if options.bandwidth != "auto" or options.graph == "neighbours":
        return row_graph(distinct, rows.metric, options, rng)
    if not rows.table.categorical:
        narrow = row_graph(distinct, rows.metric, options, rng)
        spectrum = smallest_eigenpairs(narrow.graph, 2, "symmetric", rng, LOOSE_TOLERANCE)
        if spectrum.eigenvalues[-1] > LEAST_CONNECTIVITY:
            return narrow
    return row_graph(distinct, rows.metric, replace(options, bandwidth="median"), rng)


def _eigenmap(
    graph: Graph, count: int, laplacian: str, rng: np.random.Generator
) -> tuple[Floats, Spectrum]:
    """The eigenvectors after the first, which is constant (Belkin and Niyogi 2003)."""
    spectrum = smallest_eigenpairs(graph, count + 1, laplacian, rng, _tolerance(graph))
    vectors = spectrum.vectors[:, 1:]
    if laplacian == "symmetric":
        vectors = vectors * np.sqrt(spectrum.degrees / graph.sample_weight)[:, None]
    return vectors, spectrum


def _tolerance(graph: Graph) -> float:
    return TIGHT_TOLERANCE if graph.n_nodes <= TIGHT_NODES else COORDINATE_TOLERANCE


def _dimensions(options: EmbeddingOptions, n_nodes: int, n_items: int) -> int:
    """How many coordinates to compute, of the n_nodes - 1 that there are."""
    most, asked = n_nodes - 1, options.n_dimensions
    if most < 1:
        raise InputError("too_few_rows", "Coordinates need at least 2 distinct items.")
    if isinstance(asked, int):
        if asked > most:
            raise OptionError(
                "invalid_option", f"n_dimensions is {asked:,}, but this input has at most {most:,}."
            )
        return asked
    if asked == "all":
        require_few_items(n_items, "Give n_dimensions as a number.")
        return most
    if options.embedding == "eigenmap":
        return min(most, EIGENMAP_DIMENSIONS)
    return most if n_items <= EXACT_ITEMS else min(most, TRUNCATED_DIMENSIONS)
