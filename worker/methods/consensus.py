"""The `consensus` method."""

from collections.abc import Iterator

import numpy as np
import orjson

from clustering.consensus.search import PAIRED_ROWS
from clustering.consensus.solve import consensus
from clustering.data.raw import RawTable
from clustering.options.correlation import ConsensusOptions
from clustering.reporting import Progress
from worker.methods.correlation import agreement_output
from worker.output import Output, Rehearsal


def run(
    raw: RawTable, options: ConsensusOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    ids = raw.ids(options.id_column)
    return agreement_output(ids, consensus(raw.cells, ids, options, rng, progress))


def rehearsals() -> Iterator[Rehearsal]:
    # Too many distinct rows to list their pairs, so that the votes are counted.
    labelings = np.random.default_rng(0).integers(20, size=(PAIRED_ROWS + 50, 3))
    yield "labelings", {"n_clusters": 2}, orjson.dumps(labelings.tolist())
