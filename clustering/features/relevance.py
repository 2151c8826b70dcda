"""Which columns can hold clusters: those related to other columns, or with several modes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Mask
from clustering.data.table import FeatureTable
from clustering.features.transform import quantiles

# A wider table's columns are compared with this many of them.
MOST_PARTNERS = 48
# Only a partner's commonest levels are told apart.
MOST_PARTNER_LEVELS = 24
# Evidence, in standard deviations above chance, at which a column starts to count and counts fully.
SOME_EVIDENCE, FULL_EVIDENCE = 1.0, 3.0
# A density dip is sought between this many quantiles at most.
MOST_SPACINGS = 50
# A numeric column is few-valued with no more values than this, counted on this many rows.
FEW_VALUES, COUNTED_ROWS = 12, 200


@dataclass(frozen=True)
class Associations:
    # For each column, a row for each of its groups: how the other columns are distributed there.
    profiles: list[Floats]
    # For each column and each of its groups: from 0, no sign of a relation to others, to 1.
    group_evidence: list[Floats]
    # The same for each column as a whole.
    evidence: Floats
    # For each column, the root mean square of Cramer's V with the others, less its chance level.
    strength: Floats


def associate(columns: list[Integers], rng: np.random.Generator) -> Associations:
    """Cross every column of groups with the others, in one matrix product."""
    n_rows = len(columns[0])
    partners = np.arange(len(columns))
    if len(columns) > MOST_PARTNERS:
        partners = np.sort(rng.choice(partners, MOST_PARTNERS, replace=False))
    cells, starts = one_hot(columns)
    context, context_starts = one_hot([_commonest(columns[at]) for at in partners])
    joint = (cells.T @ context.toarray()).astype(float)
    sizes, widths = np.diff(starts), np.diff(context_starts)
    counts = np.bincount(cells.indices, minlength=starts[-1])[:, None]
    expected = counts * context.sum(axis=0) / n_rows
    # The half keeps cells that expect almost no rows from passing for evidence.
    by_group = np.add.reduceat(
        (joint - expected) ** 2 / (expected + 0.5), context_starts[:-1], axis=1
    )
    other = np.arange(len(columns))[:, None] != partners
    # Indicators of one category's levels exclude each other, which is no sign of clusters.
    filled = np.add.reduceat(np.add.reduceat(joint > 0, starts[:-1]), context_starts[:-1], axis=1)
    used = np.add.reduceat(counts[:, 0] > 0, starts[:-1])
    telling = other & ~((filled == 3) & np.outer(used == 2, used[partners] == 2))
    chi_squared = np.add.reduceat(by_group, starts[:-1]) * telling
    freedom = np.outer(sizes - 1, widths - 1) * telling
    most = n_rows * np.maximum(np.minimum.outer(sizes, widths) - 1, 1)
    strength = np.sqrt(np.maximum(((chi_squared - freedom) / most).mean(axis=1), 0))

    other = np.repeat(other, sizes, axis=0)
    profiles = joint / np.maximum(counts, 1) * np.repeat(other, widths, axis=1)
    group_evidence = _evidence(by_group * other, (widths - 1) * other)
    return Associations(
        np.split(profiles, starts[1:-1]),
        np.split(group_evidence, starts[1:-1]),
        _evidence(chi_squared, freedom),
        strength,
    )


def one_hot(
    columns: list[Integers], sizes: list[int] | None = None
) -> tuple[sparse.csr_array, Integers]:
    """The indicator matrix of columns of groups, and where each column's block starts and ends."""
    starts = np.cumsum(
        [0, *(sizes or [int(groups.max()) + 1 for groups in columns])], dtype=np.int32
    )
    indices = (np.array(columns, np.int32).T + starts[:-1]).ravel()
    rows = np.arange(0, len(indices) + 1, len(columns), dtype=np.int32)
    ones = np.ones(len(indices), np.float32)
    return sparse.csr_array((ones, indices, rows), (len(rows) - 1, starts[-1])), starts


def bimodality(columns: Floats) -> Floats:
    """For each of (p, n) numeric columns, from 0 to 1: is there a density dip between two modes?

    With one mode, the spacings between quantiles fall and then rise. A dip is a spacing much wider
    than one on each side. Columns with ties are skipped, since any few-valued column has dips.
    """
    present = np.count_nonzero(columns == columns, axis=1)
    count = int(np.clip(np.sqrt(columns.shape[1]), 3, MOST_SPACINGS))
    spacings = np.diff(quantiles(columns, np.linspace(0, 1, count + 1))[:, :, 0], axis=0)
    left = np.minimum.accumulate(spacings)[:-2]
    right = np.minimum.accumulate(spacings[::-1])[::-1][2:]
    tied = (spacings <= 0).any(axis=0)
    ratios = (spacings[1:-1] / np.where(tied, 1, np.maximum(left, right))).max(axis=0)
    # The logarithm of a spacing of m rows has a standard deviation of 1 / sqrt(m), and the widest
    # of many is some four of those above the narrowest.
    sigmas = np.log(np.where(tied, 1, ratios)) * np.sqrt(present / count) - 4
    return _ramp(sigmas)


def few_valued(table: FeatureTable) -> Mask:
    """For each column, the numeric ones first: is it a category, or a number with few values?"""
    ordered = np.sort(table.take(slice(None, None, -(-table.n_rows // COUNTED_ROWS))).numbers(), 0)
    # NaN sorts last, and counts as one value.
    n_values = 1 + ((ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])).sum(axis=0)
    few = n_values <= min(FEW_VALUES, len(ordered) // 2)
    return np.pad(few, (0, len(table.categorical)), constant_values=True)


def _commonest(groups: Integers) -> Integers:
    counts = np.bincount(groups)
    if len(counts) <= MOST_PARTNER_LEVELS:
        return groups
    kept = counts > np.sort(counts)[-MOST_PARTNER_LEVELS]
    return (np.cumsum(kept) * kept)[groups]


def _evidence(chi_squared: Floats, freedom: Floats) -> Floats:
    """For each row of tests: one strong relation will do, and so will many weak ones."""
    strongest = _sigmas(chi_squared, freedom).max(axis=1) - np.sqrt(2 * np.log(freedom.shape[1]))
    overall = _sigmas(chi_squared.sum(axis=1), freedom.sum(axis=1)) - 1
    return _ramp(np.maximum(strongest, overall))


def _sigmas(chi_squared: Floats, freedom: Floats) -> Floats:
    """Wilson and Hilferty's normal score of a chi-squared statistic."""
    freedom = np.maximum(freedom, 1)
    variance = 2 / (9 * freedom)
    return (np.cbrt(chi_squared / freedom) - 1 + variance) / np.sqrt(variance)


def _ramp(sigmas: Floats) -> Floats:
    return np.clip((sigmas - SOME_EVIDENCE) / (FULL_EVIDENCE - SOME_EVIDENCE), 0, 1)
