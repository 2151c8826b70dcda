"""The `spectral` method."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import orjson
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.linalg.multigrid import FACTORISED_NODES
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.spectral.method import cluster_pairs
from worker.methods import spectral_table
from worker.methods.matrices import read_data
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    if options.kind == "table":
        return spectral_table.run(raw, options, rng, progress)
    ids, data = read_data(raw, options)
    result = cluster_pairs(data, options, rng, progress)
    assert result.embedding is not None
    return Output(
        summary=result.summary,
        rows=pa.table({"id": ids, "label": result.labels, "confidence": result.confidence}),
        warnings=result.warnings,
        arrays={"embedding": result.embedding},
    )


def rehearsals() -> Iterator[Rehearsal]:
    yield from spectral_table.rehearsals()
    line = np.arange(30.0) ** 2
    distances = orjson.dumps(np.abs(line[:, None] - line).tolist())
    yield "distances", {"n_clusters": 2, "assign": "ward"}, distances
    yield "distances", {"n_clusters": 2, "graph": "neighbours"}, distances
    # A path just long enough for multigrid, and a clique with a tail to be pruned.
    path = [(node, node + 1) for node in range(FACTORISED_NODES)]
    yield "edges", {"n_clusters": 2}, orjson.dumps(path)
    clique = list(combinations(range(20, 50), 2))
    yield "edges", {"n_clusters": 2}, orjson.dumps(path[:20] + clique)
