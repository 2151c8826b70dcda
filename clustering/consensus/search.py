"""Finds the clustering of least cost for the votes, starting from the best of the labelings."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.consensus.moves import move_freely, move_within, with_n_clusters
from clustering.consensus.votes import Votes
from clustering.correlation import multilevel
from clustering.correlation.signed_graph import Index, overlay, renumbered
from clustering.correlation.solve import bounded
from clustering.parallel import parallel_map
from clustering.reporting import Progress

# Up to this many distinct rows the pairs are cheap to list, and the correlation solver takes them.
PAIRED_ROWS = 400
EXACT_SECONDS = 1.0
# A sweep that lowers the cost by less than this share has stalled.
STALLED_SWEEP = 1e-4
MOST_VOTE_SWEEPS = 100
# Every labeling is tried as a way to split clusters, unless that would read more votes than this.
SPLITTING_VOTES, LEAST_SPLITS = 20_000_000, 2
# With the number of clusters fixed, this many labelings of few rows are each tried as a start.
FIXED_STARTS = 8

Sweep = Callable[[Integers, Integers], Integers]


def search(
    votes: Votes, n_clusters: int | None, rng: np.random.Generator, progress: Progress
) -> tuple[Integers, Floats, bool]:
    """Labels for the rows, each labeling's own cost, and whether the labels are proved optimal.

    They are no worse than the best labeling, or than the best that has `n_clusters`.
    """
    progress("scoring", 0.6)
    costs = votes.labeling_costs()
    ranking, few = np.argsort(costs, kind="stable"), votes.n_rows <= PAIRED_ROWS
    progress("search", 0.7)
    labels, optimal = votes.labeling(ranking[0]), False
    if few:
        graph = votes.as_signed_graph()
        solution = bounded(graph, multilevel.search(graph, rng, start=labels), EXACT_SECONDS)
        labels, optimal = renumbered(solution.labels)[0], solution.optimal
    else:
        labels = _descend(votes, labels, partial(move_freely, votes, rng=rng))
    if n_clusters is None or n_clusters == labels.max() + 1:
        return labels, costs, optimal

    def descend_from(start: Integers) -> Integers:
        first = with_n_clusters(votes, start, n_clusters)
        return _descend(votes, first, partial(move_within, votes, n_clusters=n_clusters), start)

    right_size = (column for column in ranking if votes.labeling(column).max() + 1 == n_clusters)
    columns = [*islice(right_size, 1), *ranking[: FIXED_STARTS if few else 0]]
    candidates = parallel_map(descend_from, [labels, *map(votes.labeling, dict.fromkeys(columns))])
    return min(candidates, key=votes.cost), costs, False


def _descend(
    votes: Votes, labels: Integers, sweep: Sweep, blocks: Integers | None = None
) -> Integers:
    """Sweep with each choice of units in turn, restarting after a gain, until none gains.

    `blocks` are groups that are worth moving whole; by default, the clusters themselves.
    """
    tally = votes.tally(labels)
    cost = sum(votes.cost_parts(tally))
    splits = max(LEAST_SPLITS, SPLITTING_VOTES // votes.codes.size)

    def unit_choices() -> Iterator[Integers]:
        yield np.arange(votes.n_rows, dtype=Index)
        yield labels if blocks is None else overlay(labels, blocks)
        # The labelings that separate most pairs within the clusters are the likeliest splits.
        for column in np.argsort(tally.shared - tally.joined, kind="stable")[:splits]:
            yield overlay(labels, votes.codes[:, column].copy())

    choices = unit_choices()
    for _ in range(MOST_VOTE_SWEEPS + min(splits, len(votes.weights))):
        if cost == 0 or (units := next(choices, None)) is None:
            break
        if np.array_equal(moved := sweep(labels, units), labels):
            continue
        new_tally = votes.tally(moved)
        new_cost = sum(votes.cost_parts(new_tally))
        if new_cost < cost * (1 - STALLED_SWEEP):
            choices = unit_choices()
        if new_cost < cost:
            labels, tally, cost = moved, new_tally, new_cost
    return labels
