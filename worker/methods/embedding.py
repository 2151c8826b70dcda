"""The `embedding` method."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.geometry.embedding import embed
from clustering.options.geometry import EmbeddingOptions
from clustering.reporting import Progress
from worker.methods.matrices import read_data
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: EmbeddingOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    ids, data = read_data(raw, options)
    result = embed(data, options, rng, progress)
    return Output(result.about, pa.table({"id": ids}), result.warnings, {"embedding": result.array})


def rehearsals() -> Iterator[Rehearsal]:
    yield "kernel", {"embedding": "euclidean"}, b"[[2, 1], [1, 2]]"
