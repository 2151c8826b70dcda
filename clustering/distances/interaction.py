"""How well the numeric columns separate two levels of a categorical column.

For each pair of levels, a nearest-neighbour classifier tells their rows apart by the numeric
distance alone, and Phi is its gain over chance (Iodice D'Enza, Tortora and Palumbo).
"""

import numpy as np
from scipy.spatial.distance import cdist

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.features.levels import stratified
from clustering.parallel import blocks, parallel_map

# The cost is quadratic, so larger tables are judged on this many rows.
INTERACTION_ROWS = 2000
# A level needs this many of them to vote; if it has fewer, a stratified sample is drawn.
LEAST_VOTING_ROWS = 30
OWN_ROWS = 1000
RANKED_ROWS = 128


def interactions(
    coordinates: Floats,
    columns: list[Integers],
    prop_nn: float,
    prior_corrected: bool,
    rng: np.random.Generator,
) -> list[Floats]:
    """Phi for each column of level groups: exact up to INTERACTION_ROWS, then from a sample."""
    exact = len(coordinates) <= INTERACTION_ROWS
    order = np.arange(len(coordinates)) if exact else rng.permutation(len(coordinates))
    common = order[:INTERACTION_ROWS]
    common_ranking = _ranking(coordinates[common])

    def phi(groups: Integers) -> Floats:
        counts = np.bincount(groups)
        least = np.minimum(counts, min(LEAST_VOTING_ROWS, INTERACTION_ROWS // len(counts)))
        # Ranking is most of the work, so a column gets its own sample only for a rare level.
        if (np.bincount(groups[common], minlength=len(counts)) >= least).all():
            return _phi(common_ranking, groups[common], prop_nn, prior_corrected)
        rows = stratified(groups, order, np.maximum(counts * OWN_ROWS // len(groups), least))
        return _phi(_ranking(coordinates[rows]), groups[rows], prop_nn, prior_corrected)

    return parallel_map(phi, columns)


def _ranking(coordinates: Floats) -> Integers:
    """For each row, all rows from nearest to farthest; of equal distances, the lower row first."""
    count = len(coordinates)
    row_bits = np.uint64((1 << count.bit_length()) - 1)

    def rank(rows: slice) -> Integers:
        # Distances sort as their bits do. Writing the row into the lowest bits makes one plain
        # sort stable, and float32 rounding makes ties of what differs only by rounding.
        squares = cdist(coordinates[rows], coordinates, "sqeuclidean").astype(np.float32)
        keys = squares.astype(np.float64).view(np.uint64) | np.arange(count, dtype=np.uint64)
        keys.sort(axis=1)
        return (keys & row_bits).astype(np.int32)

    return np.concatenate(parallel_map(rank, blocks(count, RANKED_ROWS)))


def _phi(ranking: Integers, groups: Integers, prop_nn: float, prior_corrected: bool) -> Floats:
    counts = np.bincount(groups)
    pair_sizes = counts[:, None] + counts
    voters = np.maximum(1, np.floor(prop_nn * (pair_sizes - 1))).astype(np.int64)
    needed = counts[:, None] * voters / pair_sizes if prior_corrected else voters / 2
    recalls = _correct_votes(ranking, groups.astype(np.int32), voters, needed) / counts[:, None]
    # Without the rounding, scaling the block could blow a gain of 1e-16 up into a distance.
    phi = np.maximum(np.round(recalls + recalls.T - 1, 14), 0)
    np.fill_diagonal(phi, 0)
    return phi


@kernel
def _correct_votes(ranking: Integers, groups: Integers, voters: Integers, needed: Floats) -> Floats:
    """At [a, b], the rows of level a that their nearest `voters[a, b]` of levels a and b claim.

    A row needs more than `needed[a, b]` votes. A tie earns half, so that level names do not matter.
    """
    n_rows, n_levels = len(groups), len(voters)
    correct = np.zeros((n_levels, n_levels))
    # places[level, i] is where the level's i-th nearest row stands in the ranking.
    places = np.empty((n_levels, n_rows), np.int32)
    found = np.empty(n_levels, np.int64)
    for row in range(n_rows):
        own = groups[row]
        found[:] = 0
        most_voters = voters[own].max()
        for place in range(n_rows):
            other = ranking[row, place]
            if other != row:
                level = groups[other]
                places[level, found[level]] = place
                found[level] += 1
                if found[own] == most_voters:
                    break
        for rival in range(n_levels):
            if rival == own:
                continue
            votes = against = 0
            for _ in range(voters[own, rival]):
                if against == found[rival] or (
                    votes < found[own] and places[own, votes] < places[rival, against]
                ):
                    votes += 1
                else:
                    against += 1
            correct[own, rival] += (1 + np.sign(votes - needed[own, rival])) / 2
    return correct
