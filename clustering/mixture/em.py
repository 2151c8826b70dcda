"""Fits the mixture by expectation and maximisation, from given labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.special import rel_entr

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable
from clustering.mixture.encoder import MixtureEncoder
from clustering.mixture.model import Components, Mixture, first_largest, softmax

STEPS = 15
# Stop when a step moves less than this share of the rows' membership.
TOLERANCE = 1e-3
# Correlations are shrunk by this share, and by more when there are few rows for each column.
SHRINKAGE = 0.05
# Enough to keep the covariance of collinear columns invertible.
LEAST_SHRINKAGE = 1e-3
# No cluster is narrower than this share of a column's whole variance.
LEAST_VARIANCE = 1e-5
# Each cluster's level shares are drawn towards the table's by this many rows.
PRIOR_ROWS = 4
# Priors are raised to this power: with full weight, a large cluster swallows its neighbours
# wherever the model fits badly.
PRIOR_POWER = 0.5
# What a parameter gains by chance, in nats over all rows. Akaike's 1 is too little for a mixture.
CHANCE_GAIN = 1.5
# A row is an outlier this many nats below the least likely tenth, and more with many columns.
OUTLYING = 4
# A row is far when it is this many times as surprising as all but a few fitted rows.
FAR = 2.5


@dataclass(frozen=True)
class EMResult:
    components: Components
    labels: Integers
    # Per row, in nats.
    log_likelihood: float

    @property
    def count(self) -> int:
        return len(self.components.means)

    @property
    def is_whole(self) -> bool:
        """Whether every cluster still has rows."""
        return bool(np.bincount(self.labels, minlength=self.count).all())


class MixtureEM:
    """Fits mixtures to one set of rows."""

    def __init__(
        self,
        reader: MixtureEncoder,
        table: FeatureTable,
        sample_weight: Floats,
        shrunk: bool = True,
    ) -> None:
        self._shrunk = shrunk
        self.reader, self.cells, self.sample_weight = (
            reader,
            reader.read(table),
            sample_weight.astype(np.float32),
        )
        self.total = float(sample_weight.sum())
        numbers = self.cells.numbers
        self._numbers = numbers.astype(float)
        self.tolerated = OUTLYING + np.sqrt(len(numbers) + len(reader.levels)) * 2
        variances = self._numbers**2 @ sample_weight / self.total
        # With this floor, fixing a few-valued column gains no more than fixing a category would.
        self._floors = (_tie_chances(numbers) ** 2 + LEAST_VARIANCE) * variances + 1e-12
        if self.cells.levels is not None:
            self._by_level = self.cells.levels.T
            self._level_shares = self._by_level @ self.sample_weight / self.total

    def gain(self, fit: EMResult) -> float:
        """The log-likelihood per row beyond one cluster's, less what chance would gain."""
        each = 1 + len(self._numbers) + sum(size - 2 for size in self.reader.level_counts)
        chance = CHANCE_GAIN * each * (fit.count - 1) / self.total
        return fit.log_likelihood - self._one_cluster - chance

    @cached_property
    def _one_cluster(self) -> float:
        return self.refine(np.zeros(len(self.sample_weight), int), 1, 1).log_likelihood

    def refine(self, start: Integers | Components, count: int, steps: int = STEPS) -> EMResult:
        if isinstance(start, Components):
            responsibilities, likelihoods, sample_weight = self._expect(start)
        else:
            responsibilities, sample_weight = (
                (np.arange(count)[:, None] == start).astype(np.float32),
                self.sample_weight,
            )
        for _ in range(steps):
            components = self._maximise(responsibilities * sample_weight)
            before, (responsibilities, likelihoods, sample_weight) = (
                responsibilities,
                self._expect(components),
            )
            if (
                np.abs(responsibilities - before).sum(axis=0) @ sample_weight
                < 2 * TOLERANCE * self.total
            ):
                break
        # The flattened priors are a way to fit. Judged by them, no small cluster would ever pay.
        shares = responsibilities @ self.sample_weight / self.total
        refund = rel_entr(shares, np.exp(components.log_priors)).sum()
        log_likelihood = float(likelihoods @ self.sample_weight / self.total + refund)
        return EMResult(components, first_largest(responsibilities), log_likelihood)

    def _expect(self, components: Components) -> tuple[Floats, Floats, Floats]:
        """Each row's chances, its log-likelihood, and its mass in the next fit: none if outlying.

        An outlier costs a fixed amount, so a few cannot stretch the covariance or claim a cluster.
        """
        responsibilities, likelihoods = components.responsibilities(self.cells)
        some = np.sort(likelihoods[:: -(-len(likelihoods) // 500)])
        least = some[len(some) // 10] - self.tolerated
        return (
            responsibilities,
            np.maximum(likelihoods, least),
            self.sample_weight * (likelihoods > least),
        )

    def mixture(self, fit: EMResult) -> tuple[Mixture, float]:
        """The placer, and the surprise beyond which a row is far.

        Its embedding is Fisher's discriminant axes, after a constant one as in an eigenmap.
        """
        scores, common = fit.components.scores(self.cells)
        count, shares = len(scores), self.sample_weight / self.total
        centring = np.eye(count) - 1 / count
        odds = centring @ scores
        member = (np.arange(count)[:, None] == fit.labels) * shares
        centres = odds @ member.T / np.maximum(member.sum(axis=1), 1e-30)
        residuals, mean = odds - centres[:, fit.labels], odds @ shares
        between = ((centres - mean[:, None]) * member.sum(axis=1)) @ (centres - mean[:, None]).T
        within = (residuals * shares) @ residuals.T
        ridge = 1e-3 * np.trace(within) / count + 1e-6 * np.trace(between) + 1e-30
        axes = centring @ eigh(between, within + ridge * np.eye(count))[1][:, ::-1]
        axes = np.roll(axes, 1, axis=1) * (np.arange(count) > 0)
        discriminants = np.vstack([axes, np.eye(count)[0] - mean @ axes]).astype(np.float32)
        surprises = -2 * (softmax(scores)[1] + common)
        floor = float(surprises.min())
        reach = FAR * (float(np.quantile(surprises, 0.99)) - floor + 1)
        return Mixture(self.reader, fit.components, discriminants, floor), reach

    def _maximise(self, weights: Floats) -> Components:
        sizes = weights.sum(axis=1, dtype=float) + 1e-9
        priors = sizes**PRIOR_POWER
        means, covariance = self._gaussians(weights, sizes)
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        log_shares = np.empty((0, len(sizes)))
        if self.cells.levels is not None:
            counts = self._by_level @ weights.T + PRIOR_ROWS * self._level_shares[:, None]
            # A level that no row has, such as an unseen one, favours no cluster.
            shares = np.where(counts > 0, counts / (sizes + PRIOR_ROWS), 1)
            log_shares = np.log(shares)
        parts = (np.log(priors / priors.sum()), means, whitener, covariance.diagonal(), log_shares)
        return Components(*(part.astype(np.float32, order="C") for part in parts))

    def _gaussians(self, weights: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        """Means and variances come from every cell present, and correlations from whole rows."""
        incomplete, sums = self.cells.incomplete, weights @ self._numbers.T
        in_incomplete = weights[:, incomplete].astype(float)
        whole_sizes = np.maximum(sizes - in_incomplete.sum(axis=1), 1e-9)
        whole_sums = sums - in_incomplete @ self._numbers[:, incomplete].T
        present = whole_sizes[:, None] + in_incomplete @ self.cells.present.T
        means = sums / np.maximum(present, 1e-3)
        sample_weight = weights.sum(axis=0, dtype=float)
        weighted = self._numbers * sample_weight
        squares = np.einsum("ij,ij->i", weighted, self._numbers)
        variances = np.maximum(squares - (sums * means).sum(axis=0), 0) / present.sum(axis=0)
        weighted[:, incomplete] = 0
        products = weighted @ self._numbers.T
        scatter = products - whole_sums.T @ (whole_sums / np.maximum(whole_sizes, 1e-3)[:, None])
        scale = np.maximum(scatter.diagonal(), 1e-6 * products.diagonal() + 1e-30) ** -0.5
        correlations = scatter * np.outer(scale, scale)
        if len(incomplete):
            # With few whole rows the subtractions above leave mostly rounding.
            values, axes = np.linalg.eigh(correlations)
            correlations = (axes * np.maximum(values, 0)) @ axes.T
            scale = np.maximum(correlations.diagonal(), 1) ** -0.5
            correlations *= np.outer(scale, scale)
        n_whole, width = whole_sizes.sum(), len(variances)
        kept = (1 - SHRINKAGE) * n_whole / (n_whole + 2 * width + 1)
        kept = kept if self._shrunk else 1 - LEAST_SHRINKAGE
        covariance = kept * correlations * np.sqrt(np.outer(variances, variances))
        np.fill_diagonal(covariance, variances + self._floors)
        return means, covariance


def _tie_chances(numbers: Floats) -> Floats:
    """For each of (p, n) columns, the chance that two cells are equal. Gaps, at 0, do not count."""
    some = numbers[:, :: -(-numbers.shape[1] // 500)]
    ordered = np.sort(some, axis=1)
    # In order, a cell equals as many earlier ones as it lies past the start of its run.
    places = np.arange(ordered.shape[1])
    starts = np.maximum.accumulate(places * (np.diff(ordered, prepend=np.nan) != 0), axis=1)
    return 2 * ((places - starts) * (ordered != 0)).sum(axis=1) / len(places) ** 2
