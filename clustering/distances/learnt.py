"""The named Delta of every categorical column of a table, at a bounded cost."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.distances.deltas import chi_squared, frequency_delta, total_variation
from clustering.features.levels import stratified
from clustering.parallel import parallel_map

# Tallying every pair of columns takes rows x columns^2 steps. Past this many, rows are sampled.
MOST_STEPS = 400_000_000
# However wide the table, a level's profile is taken from this many of its rows.
LEAST_ROWS = 200


def learn_deltas(name: str, columns: list[Integers], rng: np.random.Generator) -> list[Floats]:
    """A Delta for each column of level groups. A lone column has no associations: it matches."""
    counts = [np.bincount(groups) for groups in columns]
    if name not in ("tvd", "gifi_chi2") or len(columns) < 2:
        return [frequency_delta(name, each, len(columns)) for each in counts]
    n_rows = len(columns[0])
    # Where each column's levels start in a profile.
    firsts = np.cumsum([0, *map(len, counts)])
    by_row = np.ascontiguousarray(np.array(columns, np.uint16).T)
    margins = np.concatenate(counts) / n_rows / (len(columns) - 1)
    most_rows = MOST_STEPS // len(columns) ** 2
    order = rng.permutation(n_rows) if n_rows > most_rows else None

    def delta(at: int) -> Floats:
        size, own = len(counts[at]), slice(firsts[at], firsts[at + 1])
        rows = np.arange(n_rows)
        if order is not None:
            quotas = np.full(size, max(most_rows // size, LEAST_ROWS))
            rows = np.sort(stratified(columns[at], order, quotas))
        joint = np.zeros((size, firsts[-1]))
        _tally(joint, by_row, rows, at, firsts.astype(np.uint32))
        joint = np.delete(joint, own, axis=1)
        profiles = joint / joint.sum(axis=1, keepdims=True)
        if name == "tvd":
            return total_variation(profiles)
        return chi_squared(profiles, np.delete(margins, own))

    return parallel_map(delta, range(len(columns)))


@kernel
def _tally(joint: Floats, by_row: Integers, rows: Integers, own: int, firsts: Integers) -> None:
    for row in rows:
        line = joint[by_row[row, own]]
        for column in range(by_row.shape[1]):
            line[firsts[column] + by_row[row, column]] += 1
