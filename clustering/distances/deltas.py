"""Delta: the distances between the levels of one categorical column."""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.data.table import MISSING, Field
from clustering.errors import OptionError
from clustering.features.levels import Levels, stratified
from clustering.parallel import parallel_map
from clustering.reporting import listing

# Tallying every pair of columns takes rows x columns^2 steps. Past this many, rows are sampled.
MOST_TALLIES = 400_000_000
# However wide the table, a level's profile is taken from this many of its rows.
PROFILE_ROWS = 200


def matching(count: int) -> Floats:
    return 1 - np.eye(count)


def total_variation(profiles: Floats) -> Floats:
    """Total variation between rows that each sum to 1 (Le and Ho 2005)."""
    return squareform(pdist(profiles, "cityblock")) / 2


def chi_squared(profiles: Floats, margins: Floats) -> Floats:
    """Gifi's chi-squared distance between rows that each sum to 1, as their `margins` do."""
    return squareform(pdist(profiles / np.sqrt(margins), "sqeuclidean"))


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
        return chi_squared(profiles, np.delete(margins, own))

    return parallel_map(delta, range(len(columns)))


@kernel
def _tally(joint: Floats, by_row: Integers, rows: Integers, own: int, firsts: Integers) -> None:
    for row in rows:
        line = joint[by_row[row, own]]
        for column in range(by_row.shape[1]):
            line[firsts[column] + by_row[row, column]] += 1
