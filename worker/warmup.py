"""Loads and compiles the methods before work is taken, so that no request waits for either."""

import io
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import orjson

from clustering.distances.fit import FITTERS
from clustering.methods import load_request
from clustering.reporting import silent
from worker.execution import execute
from worker.output import Output
from worker.settings import Settings

# A small made-up job: its method, kind, options and input.
Case = tuple[str, str, dict[str, Any], bytes]


def warm_up() -> None:
    for case in (*table_cases(), *_other_cases()):
        run_case(case)


def run_case(case: Case) -> Output:
    return execute(load_request(*case[:3]), io.BytesIO(case[3]), silent, Settings())


def table_cases() -> Iterator[Case]:
    """Spectral clustering with every distance and graph, and so every kind of model."""
    rng = np.random.default_rng(0)
    rows = [(x, y, "abc"[int(3 * x)], "de"[int(2 * y)]) for x, y in rng.random((60, 2)).tolist()]
    table = "\n".join(["x,y,p,q", *(",".join(map(str, row)) for row in rows)]).encode()
    yield "spectral", "table", {}, orjson.dumps(rows)
    for distance in FITTERS:
        for graph in ("dense", "neighbours", "landmarks"):
            options = {"distance": distance, "graph": graph, "n_clusters": 2}
            yield "spectral", "table", options, table


def _other_cases() -> Iterator[Case]:
    # Imported here, since the API warms up with the table cases alone.
    from clustering.consensus.search import PAIRED_ROWS
    from clustering.linalg.multigrid import FACTORISED_NODES

    line = np.arange(30.0) ** 2
    distances = orjson.dumps(np.abs(line[:, None] - line).tolist())
    yield "spectral", "distances", {"n_clusters": 2, "assign": "ward"}, distances
    yield "spectral", "distances", {"n_clusters": 2, "graph": "neighbours"}, distances
    # A path just long enough for multigrid, and a clique with a tail to be pruned.
    path = [(node, node + 1) for node in range(FACTORISED_NODES)]
    yield "spectral", "edges", {"n_clusters": 2}, orjson.dumps(path)
    clique = list(combinations(range(20, 50), 2))
    yield "spectral", "edges", {"n_clusters": 2}, orjson.dumps(path[:20] + clique)
    conflict = b"source,target,weight\na,b,1\nb,c,1\na,c,-1\nc,d,2"
    # The exact solver is left out: it starts threads, which a fork would lose.
    yield "correlation", "edges", {"exact_seconds": 0}, conflict
    yield "correlation", "edges", {"solver": "pivot"}, conflict
    # Too many distinct rows to list their pairs, so that the votes are counted.
    labelings = np.random.default_rng(0).integers(20, size=(PAIRED_ROWS + 50, 3))
    yield "consensus", "labelings", {"n_clusters": 2}, orjson.dumps(labelings.tolist())
    yield "embedding", "kernel", {"embedding": "euclidean"}, b"[[2, 1], [1, 2]]"
    yield "distances", "edges", {}, b"source,target\na,b\nb,c"
