"""Labelings of a table from spectral clusterings of its subsamples (Monti and others 2003)."""

from dataclasses import fields

import numpy as np

from clustering.arrays import Integers
from clustering.data.distinct import distinct_rows
from clustering.data.table import FeatureTable
from clustering.options.correlation import ConsensusOptions
from clustering.options.spectral import SpectralOptions
from clustering.options.table import TableOptions
from clustering.parallel import parallel_map
from clustering.reporting import Progress
from clustering.spectral.tables import cluster_table

# Each run learns its distance, graph and clusters from this share of the rows, and then labels
# them all. The cap keeps a run's fit the same price however long the table is.
SAMPLED_SHARE, MOST_SAMPLED = 0.8, 20_000
# A table this short has no rows to spare.
LEAST_SAMPLED = 20


def spectral_labelings(
    table: FeatureTable, options: ConsensusOptions, rng: np.random.Generator, progress: Progress
) -> list[Integers]:
    shared = {field.name: getattr(options, field.name) for field in fields(TableOptions)}
    spectral = SpectralOptions(**shared, n_clusters=options.n_clusters)
    distinct, finished = distinct_rows(table), []
    if distinct.table.n_rows == 1:
        return [np.zeros(table.n_rows, np.int32)] * options.n_runs
    size = int(np.clip(SAMPLED_SHARE * table.n_rows, LEAST_SAMPLED, MOST_SAMPLED))
    needed = max(options.n_clusters, 2) if isinstance(options.n_clusters, int) else 2

    def run(own: np.random.Generator) -> Integers:
        sample = table.sample(size, own)
        if distinct_rows(sample).table.n_rows < needed:
            sample = table
        model = cluster_table(sample, spectral, own).model
        assert model is not None
        labels = model.predict(distinct.table).labels[distinct.index]
        finished.append(own)
        progress("ensemble", 0.1 + 0.5 * len(finished) / options.n_runs)
        return labels

    progress("ensemble", 0.1)
    return parallel_map(run, rng.spawn(options.n_runs))
