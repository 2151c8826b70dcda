"""The distances between the levels of one categorical column.

Delta comes from the categorical columns, and Phi from the numeric ones: for each pair of levels, a
nearest-neighbour classifier tells their rows apart by the numeric distance alone, and Phi is its
gain over chance (Iodice D'Enza, Tortora and Palumbo).
"""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.data.table import MISSING, Field
from clustering.errors import OptionError
from clustering.features.encoder import Levels, stratified
from clustering.parallel import blocks, parallel_map
from clustering.reporting import listing

# Tallying every pair of columns takes rows x columns^2 steps. Past this many, rows are sampled.
MOST_TALLIES = 400_000_000
# However wide the table, a level's profile is taken from this many of its rows.
PROFILE_ROWS = 200
# The cost is quadratic, so larger tables are judged on this many rows.
INTERACTION_ROWS = 2000
# A level needs this many of them to vote; if it has fewer, a stratified sample is drawn.
LEAST_VOTING_ROWS = 30
OWN_ROWS = 1000
RANKED_ROWS = 128


def matching(count: int) -> Floats:
    return 1 - np.eye(count)


def total_variation(profiles: Floats) -> Floats:
    """Total variation between rows that each sum to 1."""
    return squareform(pdist(profiles, "cityblock")) / 2


def frequency_delta(name: str, counts: Integers, n_columns: int) -> Floats:
    """A Delta that needs only the counts of the levels (van de Velden et al.)."""
    size, shares = len(counts), counts / counts.sum()
    apart = matching(size)
    if name == "eskin":
        return apart * 2 / size**2
    if name in ("iof", "of"):
        logs = np.log(counts if name == "iof" else shares)
        return apart * np.outer(logs, logs) / n_columns
    # With two levels, Lin's denominator is the logarithm of 1.
    if name == "lin" and size > 2:
        either = np.where(apart, shares[:, None] + shares, shares)
        return np.log(np.outer(shares, shares)) / (2 * np.log(either)) * apart - apart
    return apart


def with_unseen(delta: Floats, shares: Floats) -> Floats:
    """Add a last level for unseen values: as far from each level as the average row is."""
    average = delta @ shares
    return np.block([[delta, average[:, None]], [average, 0]])


def given_delta(block: dict[str, Any], field: Field, levels: Levels, shares: Floats) -> Floats:
    """The caller's block in the order of the groups. If it omits missing cells, they are unseen."""
    positions = {level: at for at, level in enumerate(block["levels"])}
    names = levels.names(field)
    omits_missing = levels.lookup[MISSING] < levels.n_groups and names[-1] not in positions
    if omits_missing:
        names.pop()
    if absent := [name for name in names if name not in positions]:
        raise OptionError(
            "invalid_option",
            f"delta_blocks: the block of {field.name!r} lacks the levels {listing(absent)}.",
        )
    order = [positions[name] for name in names]
    delta = np.array(block["matrix"])[np.ix_(order, order)]
    delta = (delta + delta.T) / 2
    return with_unseen(delta, shares[:-1] / shares[:-1].sum()) if omits_missing else delta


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
    most_rows = MOST_TALLIES // len(columns) ** 2
    order = rng.permutation(n_rows) if n_rows > most_rows else None

    def delta(at: int) -> Floats:
        size, own = len(counts[at]), slice(firsts[at], firsts[at + 1])
        rows = np.arange(n_rows)
        if order is not None:
            quotas = np.full(size, max(most_rows // size, PROFILE_ROWS))
            rows = np.sort(stratified(columns[at], order, quotas))
        joint = np.zeros((size, firsts[-1]))
        _tally(joint, by_row, rows, at, firsts.astype(np.uint32))
        joint = np.delete(joint, own, axis=1)
        profiles = joint / joint.sum(axis=1, keepdims=True)
        if name == "tvd":
            return total_variation(profiles)
        # Gifi's chi-squared distance.
        return squareform(pdist(profiles / np.sqrt(np.delete(margins, own)), "sqeuclidean"))

    return parallel_map(delta, range(len(columns)))


@kernel
def _tally(joint: Floats, by_row: Integers, rows: Integers, own: int, firsts: Integers) -> None:
    for row in rows:
        line = joint[by_row[row, own]]
        for column in range(by_row.shape[1]):
            line[firsts[column] + by_row[row, column]] += 1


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
