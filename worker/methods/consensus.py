"""The `consensus` method."""

from collections.abc import Iterator

import numpy as np
import orjson

from clustering.consensus.search import PAIRED_ROWS
from clustering.consensus.solve import consensus
from clustering.options.correlation import ConsensusOptions
from clustering.reporting import Progress
from worker.formats.sheet import RawTable
from worker.methods.correlation import agreement_output
from worker.methods.output import Output, Rehearsal


def run(
    sheet: RawTable, options: ConsensusOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    ids = sheet.ids(options.id_column)
    return agreement_output(ids, consensus(sheet.cells, ids, options, rng, progress))


def rehearsals() -> Iterator[Rehearsal]:
    # Too many distinct rows to list their pairs, so that the votes are counted.
    labelings = np.random.default_rng(0).integers(20, size=(PAIRED_ROWS + 50, 3))
    yield "labelings", {"n_clusters": 2}, orjson.dumps(labelings.tolist())
