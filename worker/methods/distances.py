"""The `distances` method."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from clustering.data.raw import RawTable
from clustering.geometry.distances import pairwise_matrix
from clustering.options.geometry import DistancesOptions
from clustering.reporting import Progress
from worker.methods.matrices import read_data
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: DistancesOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    ids, data = read_data(raw, options)
    result = pairwise_matrix(data, options, rng, progress)
    return Output(result.about, pa.table({"id": ids}), result.warnings, {"matrix": result.array})


def rehearsals() -> Iterator[Rehearsal]:
    yield "edges", {}, b"source,target\na,b\nb,c"
