"""The `spectral` method on a table: the one kind that leaves reasons and a model."""

from collections.abc import Iterator

import numpy as np
import orjson
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.distances.fit import FITTERS
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.spectral.method import cluster_cells
from worker.models.codec import MODEL, encode_model
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    ids = raw.ids(options.id_column)
    result = cluster_cells(raw.cells, ids, options, rng, progress)
    assert result.model
    assert result.embedding is not None
    return Output(
        summary=result.summary,
        rows=pa.table({"id": ids, "label": result.labels, "confidence": result.confidence}),
        warnings=result.warnings,
        arrays={"embedding": result.embedding},
        documents={MODEL: encode_model(result.model, options.id_column, raw.cells.column_names)},
    )


def rehearsals() -> Iterator[Rehearsal]:
    rng = np.random.default_rng(0)
    rows = [(x, y, "abc"[int(3 * x)], "de"[int(2 * y)]) for x, y in rng.random((60, 2)).tolist()]
    table = "\n".join(["x,y,p,q", *(",".join(map(str, row)) for row in rows)]).encode()
    yield "table", {}, orjson.dumps(rows)
    for distance in FITTERS:
        for graph in ("dense", "neighbours", "landmarks"):
            yield "table", {"distance": distance, "graph": graph, "n_clusters": 2}, table
