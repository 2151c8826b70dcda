"""Each cluster's distribution in each column, beside that of the other rows.

Numbers are cut into bins, so that one measure ranks numbers, categories and missing cells alike,
whatever their units, skew or outliers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.data.table import Column, FeatureTable, Field

# Clusters past this many, which are the smallest, count only as "the other rows".
MOST_EXPLAINED = 200
# A thousand rows give a cluster's shares to within about 3%. Wide tables get fewer.
PROFILED_ROWS, PROFILED_PER_CLUSTER, FEWEST_PER_CLUSTER = 5_000, 100, 30
PROFILED_CELLS = 400_000
NUMBER_BINS = 12
# Rarer levels share one bin, so that columns x clusters x bins stays near COUNTED_CELLS.
MOST_BINS, COUNTED_CELLS = 256, 400_000
QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
LOWER, MEDIAN, UPPER = 1, 2, 3
# The mean of the positive part of a standard normal variable.
CHANCE_EXCESS = 0.4
# In a handful of rows chance could explain anything; a clean split should count even so.
MOST_CHANCE = 0.75
# The first bin holds a column's missing cells.
MISSING_BIN = 0
# Not a seed that people pick, or the draws could repeat those that made their test data.
SEED = 0x5A3B1E


@dataclass(frozen=True)
class ClusterSample:
    """Drawn cluster by cluster, so that a tiny cluster is seen as well as a large one."""

    # Positions in the table, grouped by cluster.
    rows: Integers
    labels: Integers
    # For each cluster, its rows in the table and its rows in the sample.
    sizes: Integers
    counts: Integers

    @property
    def weights(self) -> Floats:
        """How many of its cluster's rows a sampled row stands for, by cluster."""
        return self.sizes / np.maximum(self.counts, 1)

    @property
    def groups(self) -> list[slice]:
        ends = np.cumsum(self.counts).tolist()
        return list(map(slice, [0, *ends], ends))


def sample_clusters(labels: Integers, sizes: Integers, quotas: Floats | float) -> ClusterSample:
    """About `quotas` rows of each cluster, and all the rows of one that has no more."""
    draws = np.random.default_rng(SEED).random(len(labels), np.float32)
    rates = (quotas / np.maximum(sizes, 1)).astype(np.float32)
    rows = np.flatnonzero(draws < rates.take(labels))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return ClusterSample(rows, labels[rows], sizes, np.bincount(labels[rows], minlength=len(sizes)))


@dataclass(frozen=True)
class Profile:
    """For p columns (the q numeric ones first), k clusters, b bins and m sampled rows.

    An axis of k + 1 ends with the whole table.
    """

    fields: list[Field]
    sample: ClusterSample
    # (q, m) and (p, m).
    numbers: Floats
    bins: Integers
    # By categorical column, the level in each bin from the second. A last bin holds rare levels.
    levels: dict[int, Integers]
    # (p, k + 1, b): the share of a cluster's rows in each bin.
    shares: Floats
    # (p, k, b): that share less the same share of the other rows.
    excess: Floats
    # (p, k): from 0, a cluster spread like the other rows, to 1, no overlap with them.
    separation: Floats
    # (q, k + 1, QUANTILES) and (q, k + 1); NaN where a cluster has no values.
    quantiles: Floats
    means: Floats

    @cached_property
    def importance(self) -> Floats:
        """For each column, the separation of a row's cluster, averaged over the rows."""
        return self.separation @ self.sample.sizes / self.sample.sizes.sum()

    @property
    def ranking(self) -> list[int]:
        """The columns, most important first."""
        return np.argsort(-self.importance, kind="stable").tolist()


def profile_clusters(table: FeatureTable, labels: Integers) -> Profile:
    """One pass over `labels`; all other work is on a sample of bounded size.

    The sample depends on the labels alone, so a report drawn later shows the result's own figures.
    """
    n_clusters = int(labels.max()) + 1
    if n_clusters > MOST_EXPLAINED:
        labels, n_clusters = np.minimum(labels, MOST_EXPLAINED), MOST_EXPLAINED + 1
    numeric, categorical, width = table.numeric, table.categorical, len(table.columns)
    most = min(max(PROFILED_ROWS, PROFILED_PER_CLUSTER * n_clusters), PROFILED_CELLS // width)
    quota = most if table.n_rows <= most else max(most / n_clusters, FEWEST_PER_CLUSTER)
    labels = labels.astype(np.intp, copy=False)
    sample = sample_clusters(labels, np.bincount(labels), quota)
    numbers = np.array([column.values[sample.rows] for column in numeric])
    numbers = numbers.reshape(len(numeric), len(sample.rows))

    bins = np.empty((width, len(sample.rows)), np.intp)
    bins[: len(numeric)] = _number_bins(numbers)
    room = min(max(COUNTED_CELLS // (width * n_clusters), NUMBER_BINS), MOST_BINS)
    levels = {}
    for at, column in enumerate(categorical, len(numeric)):
        bins[at], levels[at] = _level_bins(column, sample.rows, room)

    by_cluster = [_quantiles(numbers[:, group]) for group in sample.groups]
    overall = _weighted_quantiles(numbers, sample.weights[sample.labels])
    quantiles, means = np.stack([*by_cluster, overall], 1), _means(numbers, sample)
    fields = [column.field for column in numeric + categorical]
    contrast = _contrast(bins, sample)
    return Profile(fields, sample, numbers, bins, levels, *contrast, quantiles, means)


def _number_bins(numbers: Floats) -> Integers:
    count = min(max(round(numbers.shape[1] ** 0.5), 2), NUMBER_BINS)
    edges = _quantiles(numbers, np.arange(1, count) / count)
    # A value common enough to be two edges gets a bin to itself.
    repeated = edges[:, :-1] == edges[:, 1:]
    edges[:, :-1][repeated] = np.nextafter(edges[:, :-1][repeated], -np.inf)
    above = (numbers[:, None] > edges[:, :, None]).sum(1, np.uint8)
    return above + ~np.isnan(numbers)


def _level_bins(column: Column, rows: Integers, room: int) -> tuple[Integers, Integers]:
    """Each row's bin, and the levels that have a bin to themselves."""
    codes, count = np.maximum(column.values[rows] + 1, MISSING_BIN), len(column.field.levels)
    if count <= room:
        return codes, np.arange(count)
    kept = np.argsort(-np.bincount(codes, minlength=count + 1)[1:], kind="stable")[:room]
    bin_of = np.full(count + 1, room + 1)
    bin_of[MISSING_BIN], bin_of[kept + 1] = MISSING_BIN, np.arange(1, room + 1)
    return bin_of[codes], kept


def _contrast(bins: Integers, sample: ClusterSample) -> tuple[Floats, Floats, Floats]:
    """Shares, excess and separation: total variation distance, less what chance would give."""
    shape = width, n_clusters, depth = len(bins), len(sample.sizes), int(bins.max()) + 1
    cells = bins + (np.arange(width)[:, None] * n_clusters + sample.labels) * depth
    counts = np.bincount(cells.ravel(), minlength=width * n_clusters * depth).reshape(shape)
    total, seen = sample.sizes.sum(), np.maximum(sample.counts, 1)
    inside = counts / seen[:, None]
    whole = (sample.sizes / total @ inside)[:, None]
    others = total - sample.sizes
    excess = (inside - whole) * (total / np.maximum(others, 1))[:, None]
    error = np.sqrt(1 / seen + 1 / np.maximum(len(sample.rows) - seen, 1))
    spread = np.sqrt(np.abs(whole * (1 - whole))).sum(2)
    chance = np.minimum(CHANCE_EXCESS * spread * error, MOST_CHANCE)
    separation = (np.maximum(excess, 0).sum(2) - chance) / (1 - chance)
    return np.concatenate([inside, whole], 1), excess, separation.clip(0, 1)


def _quantiles(numbers: Floats, at: Floats = QUANTILES) -> Floats:
    """Of each line's cells that are present. Each is a value in the data, as an ordinal needs.

    One sort is several times faster than NumPy's `nanquantile`: see the `libraries` benchmark.
    """
    if not numbers.shape[1]:
        return np.full((len(numbers), len(at)), np.nan)
    present = (numbers == numbers).sum(1, keepdims=True)
    return np.take_along_axis(np.sort(numbers), np.ceil(present * at).astype(int) - 1, 1)


def _weighted_quantiles(numbers: Floats, weights: Floats) -> Floats:
    found = np.full((len(numbers), len(QUANTILES)), np.nan)
    for line, column, present in zip(found, numbers, numbers == numbers, strict=True):
        if present.any():
            own, own_weights = column[present], weights[present]
            line[:] = np.quantile(own, QUANTILES, method="inverted_cdf", weights=own_weights)
    return found


def _means(numbers: Floats, sample: ClusterSample) -> Floats:
    present = numbers == numbers
    cells = np.stack([np.where(present, numbers, 0), present])
    totals = np.stack([cells[:, :, group].sum(2) for group in sample.groups], 2) * sample.weights
    sums, sample_weight = np.concatenate([totals, totals.sum(2, keepdims=True)], 2)
    with np.errstate(invalid="ignore"):
        return sums / sample_weight
