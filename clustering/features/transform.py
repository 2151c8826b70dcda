"""Scales numeric columns alike, so that neither units, skew nor outliers decide."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.parallel import cached_blocks, parallel_map

# The 5% and 95% points lie this many standard deviations from a normal median; the quartiles, this.
OUTER_SIGMAS, INNER_SIGMAS = 1.645, 0.674
# A column is taken as log-normal when both pairs of quantiles imply a log-sigma above this.
LEAST_SKEW = 0.5
# The spacing from 95% to 99% over that from 75% to 95%: 0.7 for a normal column, 1 or more for a
# skewed one.
LEAST_TAIL = 0.4
# A positive column whose 95% point is this many times its 5% point varies by ratios, in any modes.
LEAST_SPAN = 100
# Outliers begin this share of the central 90% range beyond it: 3.3 sigma for a normal column.
FENCE = 0.5
# Past a fence, distance counts logarithmically on this scale: about one sigma.
TAIL_SCALE = 0.15
# Scaled values are clipped here, so that any finite input fits in float32.
LARGEST_SCALED = 1e30


@dataclass(frozen=True)
class RobustTransform:
    """Maps each column to about a unit range around zero, keeping the order of its values."""

    medians: Floats
    spreads: Floats
    # The skewed columns. Each becomes asinh((x - origin) / bend): a logarithm, but always finite.
    skewed: Integers
    origins: Floats
    bends: Floats
    centres: Floats
    ranges: Floats
    # The fences, beyond which the tails are compressed.
    lows: Floats
    highs: Floats
    tail_scale: float = TAIL_SCALE
    largest_scaled: float = LARGEST_SCALED

    def apply(self, columns: Floats) -> Floats:
        """(p, n) numbers to (p, n) float32. Missing cells stay NaN."""
        transformed = np.empty(columns.shape, np.float32)

        def fill(rows: slice) -> None:
            transformed[:, rows] = self._apply(columns[:, rows])

        parallel_map(fill, cached_blocks(columns.shape[1], len(columns)))
        return transformed

    def _apply(self, columns: Floats) -> Floats:
        scaled = _scaled(columns, self.medians, self.spreads, self.largest_scaled)
        _unskew(scaled, self.skewed, self.origins, self.bends)
        scaled -= self.centres
        scaled /= self.ranges
        inside = np.clip(scaled, self.lows, self.highs)
        excess = np.subtract(scaled, inside, out=scaled).reshape(-1)
        beyond = np.flatnonzero(np.abs(excess) > 0)
        tails = np.log1p(np.abs(excess[beyond]) / self.tail_scale) * self.tail_scale
        inside.reshape(-1)[beyond] += np.copysign(tails, excess[beyond])
        return inside


def fit_robust_transform(columns: Floats) -> RobustTransform:
    """Fit on (p, n) numbers."""
    shares = [0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1]
    least, *inner, most = quantiles(columns, shares)
    _, low, _, median, _, high, _ = inner
    spreads = np.where(high > low, high - low, np.where(most > least, most - least, 1))
    skews = _skews(np.diff(inner, axis=0)[:, :, 0])
    spanning = ((low > 0) & (high > LEAST_SPAN * low))[:, 0]
    skewed = np.flatnonzero((np.abs(skews) > LEAST_SKEW) | spanning)
    short_end = ((np.where((skews < 0)[:, None], high, low) - median) / spreads)[skewed]
    sigmas = np.maximum(np.abs(skews[skewed, None]), LEAST_SKEW)
    origins = short_end / -np.expm1(-OUTER_SIGMAS * sigmas)
    origins = np.where(spanning[skewed, None], (-median / spreads)[skewed], origins)
    bends = np.abs(origins - short_end) / 2 + np.abs(origins) * 1e-4

    marks = _scaled(np.hstack([least, low, median, high, most]), median, spreads, LARGEST_SCALED)
    _unskew(marks, skewed, origins, bends)
    least, low, centres, high, most = np.hsplit(marks, 5)
    margin = FENCE * np.where(high > low, high - low, np.inf)
    low, high = np.maximum(least, low - margin), np.minimum(most, high + margin)
    ranges = np.where(high > low, high - low, 1)
    lows, highs = (low - centres) / ranges, (high - centres) / ranges
    return RobustTransform(median, spreads, skewed, origins, bends, centres, ranges, lows, highs)


def _skews(spacings: Floats) -> Floats:
    """Each column's log-normal sigma, negative for a tail to the left, from its six spacings."""
    # Many zeros at one end are no skew: a logarithm would cut them off as a cluster.
    smooth = (spacings[1:-1] > 0).all(axis=0)
    spacings = np.where(smooth, spacings, 1)
    sides = np.sign(spacings[3:5].sum(axis=0) - spacings[1:3].sum(axis=0))
    _, short, below, above, long, tail = np.where(sides > 0, spacings, spacings[::-1])
    outer = np.log((above + long) / (below + short)) / OUTER_SIGMAS
    inner = np.log(above / below) / INNER_SIGMAS
    # A second mode is no skew either: the data ends after it, whereas a tail keeps thinning.
    thinning = (long > above) & (tail > LEAST_TAIL * long)
    return sides * np.maximum(np.minimum(outer, inner), 0) * thinning


def quantiles(columns: Floats, shares: list[float] | Floats) -> Floats:
    """For each share, a (p, 1) array of the quantiles of the cells present, or 0 if none is.

    Several times faster than NumPy's `nanquantile`: see the `libraries` benchmark.
    """
    ordered = np.sort(columns, axis=1)
    last = np.maximum(np.count_nonzero(ordered == ordered, axis=1, keepdims=True) - 1, 0)
    places = np.rint(last * np.asarray(shares)).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1).T[:, :, None])


def _scaled(columns: Floats, medians: Floats, spreads: Floats, largest: float) -> Floats:
    scaled = np.subtract(columns, medians, order="C")
    with np.errstate(over="ignore"):
        scaled /= spreads
    return np.clip(scaled, -largest, largest, out=scaled).astype(np.float32)


def _unskew(scaled: Floats, skewed: Integers, origins: Floats, bends: Floats) -> None:
    scaled[skewed] = np.arcsinh((scaled[skewed] - origins) / bends)
