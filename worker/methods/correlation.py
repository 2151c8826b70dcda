"""The `correlation` method."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from clustering.correlation.problems import Problem, edge_problem, matrix_problem, table_problem
from clustering.correlation.result import AgreementResult
from clustering.correlation.solve import correlate
from clustering.data.edges import read_edges
from clustering.data.raw import RawTable
from clustering.options.correlation import CorrelationOptions
from clustering.reporting import Progress, silent
from worker.methods.matrices import read_matrix
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: CorrelationOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    problem = read_problem(raw, options, rng, progress)
    return agreement_output(problem.ids, correlate(problem, options, rng, progress))


def read_problem(
    raw: RawTable,
    options: CorrelationOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Problem:
    if options.kind == "edges":
        return edge_problem(read_edges(raw.cells, raw.has_header), options)
    if options.kind == "table":
        return table_problem(raw.cells, raw.ids(options.id_column), options, rng, progress)
    ids, matrix = read_matrix(raw, options)
    return matrix_problem(matrix, ids, options)


def agreement_output(ids: pa.Array | pa.ChunkedArray, result: AgreementResult) -> Output:
    rows = pa.table({"id": ids, "label": result.labels, "agreement": result.agreement})
    return Output(result.about, rows, result.warnings)


def rehearsals() -> Iterator[Rehearsal]:
    conflict = b"source,target,weight\na,b,1\nb,c,1\na,c,-1\nc,d,2"
    # The exact solver is left out: it starts threads, which a fork would lose.
    yield "edges", {"exact_seconds": 0}, conflict
    yield "edges", {"solver": "pivot"}, conflict
