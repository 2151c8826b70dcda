"""Each kind of input as a signed graph."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from clustering.arrays import Floats, Integers, Mask
from clustering.correlation.signed_graph import Index, SignedGraph, gather, signed_parts
from clustering.data.columns import read_features
from clustering.data.dataset import Edges, Matrix, Pairwise, Table
from clustering.data.matrix import (
    cell,
    checked_distances,
    dense,
    finite_square,
    symmetric,
    wrong_kind_warnings,
)
from clustering.data.table import FeatureTable, distinct_rows
from clustering.distances.fit import fit_metric
from clustering.errors import InputError, LimitError
from clustering.options.correlation import CorrelationOptions
from clustering.parallel import blocks, parallel_map
from clustering.reporting import Notice, Progress, listing, silent

# The columns that give an edge list's signed weights, in each of its forms.
FORMS = (("weight",), ("probability",), ("positive", "negative"))
# A threshold compares every two distinct rows, and keeps the pairs that are within it.
MOST_COMPARED_ROWS, MOST_CLOSE_PAIRS = 200_000, 25_000_000
COMPARED_TILE = 512
PERCENTILE_ROWS, PERCENTILES = 300, (1, 5, 25, 50, 75)


@dataclass(frozen=True)
class Problem:
    graph: SignedGraph
    # For each item, its node. Only the equal rows of a table share a node.
    nodes: Integers
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    # The features, if the input was a table.
    table: FeatureTable | None = None


def read_problem(
    dataset: Pairwise,
    options: CorrelationOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Problem:
    match dataset:
        case Table():
            return _table_problem(dataset, options, rng, progress)
        case Edges():
            return _edge_problem(dataset, options)
        case Matrix(kind="edges"):
            return _edge_problem(_stored_edges(dataset), options)
        case _:
            return _matrix_problem(dataset, options)


def _stored_edges(adjacency: Matrix) -> Edges:
    """A sparse matrix's stored cells. A symmetric one gives each pair once."""
    cells = sparse.csr_array(adjacency.values, dtype=float)
    cells = cells.tocoo() if (cells != cells.T).nnz else sparse.triu(cells)
    sources, targets = (ends.astype(np.int32) for ends in cells.coords)
    weights = pa.table({"weight": cells.data})
    return Edges(ids=adjacency.ids, sources=sources, targets=targets, others=weights)


def _edge_problem(edges: Edges, options: CorrelationOptions) -> Problem:
    count, parts = len(edges.ids), _edge_parts(edges, options)
    graph = gather(count, edges.sources, edges.targets, *parts, options.repulsion)
    loops = int(np.count_nonzero(edges.sources == edges.targets))
    repeats = len(edges.sources) - loops - len(graph.low)
    findings = (
        ("self_loops", loops, "Rows that join a node to itself were left out"),
        ("repeated_pairs", repeats, "Rows that repeat a pair, either way round, were added to it"),
    )
    warnings = tuple(Notice(code, f"{text}: {rows:,}.") for code, rows, text in findings if rows)
    return Problem(graph, np.arange(count), warnings=warnings)


def _matrix_problem(given: Matrix, options: CorrelationOptions) -> Problem:
    """A square matrix of similarities or distances. A similarity's diagonal is not read."""
    warnings: tuple[Notice, ...] = ()
    if given.is_metric:
        matrix = checked_distances(given.values, options.symmetrise)
        warnings = wrong_kind_warnings(matrix, given.kind)
    else:
        matrix = symmetric(finite_square(dense(given.values))[0], options.symmetrise)
    count = len(matrix)
    if (threshold := options.threshold) is not None:
        within = np.less_equal if given.is_metric else np.greater_equal
        graph = _close_pairs(lambda *tile: within(matrix[tile], threshold), np.ones(count))
        return Problem(graph, np.arange(count), warnings=warnings)
    # A probability of 0 repels, but a signed weight of 0 is no pair.
    low, high = np.nonzero(np.triu((matrix != 0) | options.probabilities, 1))
    values = matrix[low, high].astype(float)
    if options.probabilities and (at := _first_outside(values, 1)) is not None:
        raise InputError(
            "invalid_cell", f"A probability is from 0 to 1, but {cell(matrix, low[at], high[at])}."
        )
    positive, negative = (values, 1 - values) if options.probabilities else signed_parts(values)
    graph = SignedGraph(low.astype(Index), high.astype(Index), positive, negative, np.ones(count))
    return Problem(graph, np.arange(count))


def _table_problem(
    dataset: Table, options: CorrelationOptions, rng: np.random.Generator, progress: Progress
) -> Problem:
    features = read_features(dataset, options)
    progress("distances", 0.1)
    distinct = distinct_rows(features.table)
    count = distinct.table.n_rows
    if count > MOST_COMPARED_ROWS:
        raise LimitError(
            "too_many_rows",
            f"A threshold compares every two rows, so it takes at most {MOST_COMPARED_ROWS:,} "
            f"distinct rows, not {count:,}. Send the likely pairs as edges instead.",
        )
    summary: dict[str, Any] = {"columns": features.columns}
    if count == 1:
        graph = _close_pairs(lambda *tile: np.ones((1, 1), bool), distinct.sample_weight)
    else:
        assert options.threshold is not None
        threshold, metric = options.threshold, fit_metric(features.table, options, rng)
        points = metric.encode(distinct.table).astype(np.float64)
        graph = _close_pairs(
            lambda rows, others: metric.between(points[rows], points[others]) <= threshold,
            distinct.sample_weight,
        )
        sample = points[rng.choice(count, min(count, PERCENTILE_ROWS), replace=False)]
        distances = metric.between(sample, sample)[np.triu_indices(len(sample), 1)]
        percentiles = np.percentile(distances, PERCENTILES).tolist()
        summary["distance_percentiles"] = dict(zip(map(str, PERCENTILES), percentiles, strict=True))
    return Problem(graph, distinct.index, summary, features.warnings, features.table)


def _edge_parts(edges: Edges, options: CorrelationOptions) -> tuple[Floats, Floats]:
    """Each row's positive and negative weight, from whichever form the columns have."""
    names = edges.others.column_names
    forms = [form for form in FORMS if set(form) & set(names)]
    if len(forms) > 1:
        raise InputError(
            "conflicting_columns",
            f"The columns {listing(form[0] for form in forms)} each give the evidence. Keep one.",
        )
    if not names and options.repulsion:
        return signed_parts(edges.weights())
    columns = forms[0] if forms else FORMS[0]
    if len(columns) == 2 and not options.probabilities:
        return _bounded(edges, "positive", np.inf), _bounded(edges, "negative", np.inf)
    if "probability" in columns or options.probabilities:
        probabilities = _bounded(edges, "probability" if "probability" in columns else "weight", 1)
        return probabilities, 1 - probabilities
    return signed_parts(edges.values("weight"))


def _bounded(edges: Edges, name: str, most: float) -> Floats:
    values = edges.values(name)
    if (row := _first_outside(values, most)) is not None:
        wanted = "a probability, from 0 to 1" if most == 1 else "0 or more"
        raise InputError(
            "invalid_cell", f"Column {name!r}, row {row + 1}: {values[row]:g} is not {wanted}."
        )
    return values


def _first_outside(values: Floats, most: float) -> int | None:
    outside = (values < 0) | (values > most)
    return int(outside.argmax()) if outside.any() else None


def _close_pairs(are_close: Callable[[slice, slice], Mask], sample_weight: Floats) -> SignedGraph:
    """+1 for each pair of items that is close, and -1, by repulsion, for all the rest."""
    bands = blocks(len(sample_weight), COMPARED_TILE)
    counts = np.zeros(len(bands), int)

    def band(at: int) -> Integers:
        found = []
        for others in bands[at:]:
            if counts.sum() > MOST_CLOSE_PAIRS:
                raise LimitError(
                    "too_many_pairs",
                    f"threshold: over {MOST_CLOSE_PAIRS:,} pairs are within it. Tighten it.",
                )
            close = are_close(bands[at], others)
            low, high = np.divmod(np.flatnonzero(close), close.shape[1])
            pairs = np.array([low + bands[at].start, high + others.start], Index)
            found.append(pairs[:, pairs[0] < pairs[1]])
            counts[at] += found[-1].shape[1]
        return np.concatenate(found, axis=1)

    low, high = np.ascontiguousarray(np.concatenate(parallel_map(band, range(len(bands))), axis=1))
    positive = sample_weight[low] * sample_weight[high]
    return SignedGraph(low, high, positive, np.zeros(len(low)), sample_weight, repulsion=1.0)
