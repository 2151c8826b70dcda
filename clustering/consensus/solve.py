"""The `consensus` method: the votes, a search, and the agreement of each item and labeling."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.consensus.moves import MOST_COUNTS
from clustering.consensus.search import search
from clustering.consensus.votes import Tally, Votes, gather_votes
from clustering.correlation.signed_graph import Index
from clustering.correlation.solve import cluster_agreements, costs
from clustering.data.build import labeling_weights
from clustering.data.columns import read_features
from clustering.data.dataset import Labelings, Table
from clustering.data.table import FeatureTable, distinct_rows
from clustering.errors import LimitError, OptionError
from clustering.explanation.reasons import explain
from clustering.labels import largest_first
from clustering.options.correlation import ConsensusOptions
from clustering.options.spectral import SpectralOptions
from clustering.options.table import TableOptions
from clustering.parallel import parallel_map
from clustering.reporting import Progress, silent
from clustering.result import Result
from clustering.spectral.tables import cluster_table

# Each run learns its distance, graph and clusters from this share of the rows, and then labels
# them all. The cap keeps a run's fit the same price however long the table is.
SAMPLED_SHARE, MOST_SAMPLED = 0.8, 20_000
# A table this short has no rows to spare.
LEAST_SAMPLED = 20


def consensus(
    dataset: Labelings | Table,
    options: ConsensusOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Result:
    """Merge the given labelings, or an ensemble of spectral clusterings of a table."""
    if isinstance(dataset, Labelings):
        return merge(dataset.labels, options, rng, progress)
    features = read_features(dataset, options)
    runs = _spectral_labelings(features.table, options, rng, progress)
    result = merge({f"run {at + 1}": run for at, run in enumerate(runs)}, options, rng, progress)
    assert result.labels is not None
    reasons = explain(features.table, result.labels, result.agreement)
    summary = reasons.added_to(result.summary | {"columns": features.columns}, dataset.ids)
    return replace(result, summary=summary, warnings=features.warnings)


def merge(
    labelings: Mapping[str, Integers],
    options: ConsensusOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Result:
    """The consensus of named int32 labelings that count from 0, with -1 for no vote."""
    weights = labeling_weights(list(labelings), options.weights or {})
    progress("votes", 0.6)
    votes, rows = gather_votes(list(labelings.values()), weights)
    n_clusters = _checked_n_clusters(votes, options.n_clusters)
    found, input_costs, optimal = search(votes, n_clusters, rng, progress)
    progress("explaining", 0.9)
    labels, tally = largest_first(found[rows]), votes.tally(found)
    agreement = _agreement(votes, found)[rows]
    rand, adjusted = _rand_indices(votes.overall, tally)
    inputs: list[dict[str, Any]] = [
        {
            "name": name,
            "weight": float(weights[at]),
            "n_clusters": int(np.count_nonzero(np.bincount(given + 1)[1:])),
            "missing": int(np.count_nonzero(given < 0)),
            "cost": float(input_costs[at]),
            "agreement": round(float(rand[at]), 6),
            "adjusted_rand": round(float(adjusted[at]), 6),
        }
        for at, (name, given) in enumerate(labelings.items())
    ]
    summary = cluster_agreements(labels, agreement) | costs(votes.cost_parts(tally))
    summary |= {"optimal": optimal, "labelings": inputs}
    return Result(summary=summary, labels=labels, agreement=agreement)


def _checked_n_clusters(votes: Votes, n_clusters: int | str) -> int | None:
    if isinstance(n_clusters, str):
        return None
    if n_clusters > votes.n_rows:
        raise OptionError(
            "too_many_clusters",
            f"n_clusters is {n_clusters:,}, but the labelings tell only {votes.n_rows:,} "
            "kinds of item apart.",
        )
    if n_clusters * len(votes.code_weights) > MOST_COUNTS:
        raise LimitError(
            "too_many_clusters",
            f"n_clusters times the number of labels in all the labelings may be at most "
            f"{MOST_COUNTS:,}. Leave n_clusters out, which has no such limit.",
        )
    return n_clusters


def _agreement(votes: Votes, labels: Integers) -> Floats:
    """The share of the votes between a row's item and its cluster's others that join them.

    An item with no such votes gets the share of its labelings that leave it alone too.
    """
    among, own = parallel_map(votes.support, [labels, np.arange(votes.n_rows, dtype=Index)])
    joining, whole, cast = among.joining, among.whole, own.whole / votes.sample_weight
    # Sums of the same weights, taken in the same order, are exactly equal for an item on its own.
    alone = whole <= cast
    shares = np.divide(joining - cast, whole - cast, out=np.zeros(len(cast)), where=~alone)
    rows = np.flatnonzero(alone & (cast > 0))

    def left_alone(column: Integers) -> Floats:
        codes = column[rows]
        return votes.code_weights[codes] * (np.bincount(column, votes.sample_weight)[codes] == 1)

    if len(rows):
        shares[rows] = sum(parallel_map(left_alone, votes.codes.T)) / cast[rows]
    return shares.clip(0, 1)


def _rand_indices(overall: Tally, tally: Tally) -> tuple[Floats, Floats]:
    """Each labeling's Rand index with the consensus on its own items, plain and adjusted."""
    pairs = np.maximum(overall.joined, 1)
    either = overall.shared + tally.joined
    disputed = either - 2 * tally.shared
    by_chance = either - 2 * overall.shared * tally.joined / pairs
    excess = np.divide(disputed, by_chance, out=np.zeros(len(pairs)), where=disputed > 0)
    return 1 - disputed / pairs, 1 - excess


def _spectral_labelings(
    table: FeatureTable, options: ConsensusOptions, rng: np.random.Generator, progress: Progress
) -> list[Integers]:
    """Labelings of a table from spectral clusterings of its subsamples (Monti and others 2003)."""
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
