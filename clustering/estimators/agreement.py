"""The `correlation` and `consensus` methods, which need no number of clusters."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.base import ClusterMixin

from clustering.consensus.solve import consensus
from clustering.correlation.problems import Problem, edge_problem, matrix_problem, table_problem
from clustering.correlation.solve import correlate
from clustering.data.edges import Edges
from clustering.data.matrix import finite_square
from clustering.estimators.base import MethodEstimator
from clustering.estimators.frames import dense
from clustering.options.correlation import ConsensusOptions, CorrelationOptions


class CorrelationClustering(
    ClusterMixin,
    MethodEstimator,
    method="correlation",
    options=CorrelationOptions,
    without=("n_clusters",),
):
    """The labels that least contradict pairwise evidence.

    After `fit`, `labels_` and `agreement_` have an entry for each of `ids_`, and `cost_` is the
    weight of the evidence that the labels contradict.
    """

    def _run(
        self, ids: pa.ChunkedArray, data: Any, options: CorrelationOptions, rng: np.random.Generator
    ) -> None:
        result = correlate(_problem(ids, data, options, rng), options, rng)
        self._publish(
            result.about, result.warnings, labels=result.labels, agreement=result.agreement
        )


class ConsensusClustering(
    ClusterMixin, MethodEstimator, method="consensus", options=ConsensusOptions
):
    """The labels that agree most with several clusterings, given or made from a table.

    After `fit`, `labels_` and `agreement_` have an entry for each row.
    """

    def _run(
        self, ids: pa.ChunkedArray, data: Any, options: ConsensusOptions, rng: np.random.Generator
    ) -> None:
        result = consensus(data, ids, options, rng)
        self._publish(
            result.about, result.warnings, labels=result.labels, agreement=result.agreement
        )


def _problem(
    ids: pa.ChunkedArray, data: Any, options: CorrelationOptions, rng: np.random.Generator
) -> Problem:
    if options.kind == "table":
        return table_problem(data, ids, options, rng)
    if options.kind == "edges":
        return edge_problem(_listed(data, ids) if sparse.issparse(data) else data, options)
    matrix = dense(data) if options.kind == "similarities" else data
    return matrix_problem(finite_square(matrix)[0], ids, options)


def _listed(adjacency: Any, ids: pa.ChunkedArray) -> Edges:
    """A sparse matrix's stored cells as edges. A symmetric one gives each pair once."""
    cells = sparse.csr_array(adjacency, dtype=float)
    cells = cells.tocoo() if (cells != cells.T).nnz else sparse.triu(cells)
    sources, targets = (ends.astype(np.int32) for ends in cells.coords)
    return Edges(ids.combine_chunks(), sources, targets, pa.table({"weight": cells.data}))
