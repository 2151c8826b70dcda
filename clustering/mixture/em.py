"""Fits the mixture by expectation and maximisation, from given labels.

scikit-learn's `GaussianMixture` takes no categories, missing cells or weights, and is slower on
plain numbers: see the `libraries` benchmark.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.special import rel_entr

from clustering.arrays import Floats, Integers
from clustering.data.table import FeatureTable
from clustering.mixture.model import Components, Mixture, MixtureEncoder, first_largest, softmax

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
OUTLIER_NATS = 4
# A row is far when its deviance is this many times that of all but a few fitted rows.
FAR_DEVIANCE = 2.5
# A lighter column's variance would overflow single precision.
LEAST_EXPONENT = 1e-12


@dataclass(frozen=True)
class EMResult:
    components: Components
    labels: Integers
    # Per row, in nats.
    log_likelihood: float

    @property
    def n_clusters(self) -> int:
        return len(self.components.means)

    @property
    def has_empty_cluster(self) -> bool:
        return not np.bincount(self.labels, minlength=self.n_clusters).all()


class MixtureEM:
    """Fits mixtures to one set of rows.

    A column's weight multiplies its differences, so its likelihood is raised to the weight's
    square. `column_weights` list the numeric columns first, and only their ratios matter.
    """

    def __init__(
        self,
        encoder: MixtureEncoder,
        table: FeatureTable,
        sample_weight: Floats,
        column_weights: Floats | None = None,
        shrunk: bool = True,
    ) -> None:
        self.encoder, self.inputs = encoder, encoder.encode(table)
        self.sample_weight = sample_weight.astype(np.float32)
        self._total, self._shrunk = float(sample_weight.sum()), shrunk
        numbers = self.inputs.numbers
        self._numbers = numbers.astype(float)
        self._exponents, self._level_exponents = _exponents(encoder, column_weights, len(numbers))
        self.outlier_nats = OUTLIER_NATS + np.sqrt(len(numbers) + len(encoder.features.levels)) * 2
        variances = self._numbers**2 @ sample_weight / self._total
        # With this floor, fixing a few-valued column gains no more than fixing a category would.
        self._floors = (_tie_probabilities(numbers) ** 2 + LEAST_VARIANCE) * variances + 1e-12
        if self.inputs.levels is not None:
            self._by_level = self.inputs.levels.T
            self._level_shares = self._by_level @ self.sample_weight / self._total

    def gain(self, fit: EMResult) -> float:
        """The log-likelihood per row beyond one cluster's, less what chance would gain."""
        each = 1 + len(self._numbers) + sum(size - 2 for size in self.encoder.level_counts)
        chance = CHANCE_GAIN * each * (fit.n_clusters - 1) / self._total
        return fit.log_likelihood - self._one_cluster - chance

    @cached_property
    def _one_cluster(self) -> float:
        return self.fit(np.zeros(len(self.sample_weight), int), 1, 1).log_likelihood

    def fit(self, start: Integers | Components, n_clusters: int, steps: int = STEPS) -> EMResult:
        """Start from labels of these rows, or from the components of another fit."""
        if isinstance(start, Components):
            responsibilities, likelihoods, weights = self._expect(start)
        else:
            responsibilities = (np.arange(n_clusters)[:, None] == start).astype(np.float32)
            weights = self.sample_weight
        for _ in range(steps):
            components, before = self._maximise(responsibilities * weights), responsibilities
            responsibilities, likelihoods, weights = self._expect(components)
            moved = np.abs(responsibilities - before).sum(axis=0) @ weights
            if moved < 2 * TOLERANCE * self._total:
                break
        # Flattened priors serve the fit only. Scored by them, no small cluster would ever pay.
        shares = responsibilities @ self.sample_weight / self._total
        prior_correction = rel_entr(shares, np.exp(components.log_priors)).sum()
        # Scaling a variance weighs the column's residuals, but not its normalising term.
        weight_correction = float((1 - self._exponents) @ np.log(components.variances)) / 2
        mean = float(likelihoods @ self.sample_weight / self._total + prior_correction)
        return EMResult(components, first_largest(responsibilities), mean + weight_correction)

    def _expect(self, components: Components) -> tuple[Floats, Floats, Floats]:
        """Each row's responsibilities, its log-likelihood, and its weight in the next step.

        An outlier has no weight and a fixed cost, so a few cannot stretch the covariance or claim
        a cluster.
        """
        responsibilities, likelihoods = components.responsibilities(self.inputs)
        some = np.sort(likelihoods[:: -(-len(likelihoods) // 500)])
        least = some[len(some) // 10] - self.outlier_nats
        weights = self.sample_weight * (likelihoods > least)
        return responsibilities, np.maximum(likelihoods, least), weights

    def mixture(self, fit: EMResult) -> tuple[Mixture, float]:
        """The predictor, and the deviance beyond which a row is far.

        Its embedding is Fisher's discriminant axes, after a constant one as in an eigenmap.
        """
        scores, common = fit.components.log_joint(self.inputs)
        n_clusters, shares = len(scores), self.sample_weight / self._total
        centring = np.eye(n_clusters) - 1 / n_clusters
        odds = centring @ scores
        member = (np.arange(n_clusters)[:, None] == fit.labels) * shares
        centres = odds @ member.T / np.maximum(member.sum(axis=1), 1e-30)
        residuals, mean = odds - centres[:, fit.labels], odds @ shares
        between = ((centres - mean[:, None]) * member.sum(axis=1)) @ (centres - mean[:, None]).T
        within = (residuals * shares) @ residuals.T
        ridge = 1e-3 * np.trace(within) / n_clusters + 1e-6 * np.trace(between) + 1e-30
        axes = centring @ eigh(between, within + ridge * np.eye(n_clusters))[1][:, ::-1]
        axes = np.roll(axes, 1, axis=1) * (np.arange(n_clusters) > 0)
        discriminants = np.vstack([axes, np.eye(n_clusters)[0] - mean @ axes]).astype(np.float32)
        deviances = -2 * (softmax(scores)[1] + common)
        floor = float(deviances.min())
        reach = FAR_DEVIANCE * (float(np.quantile(deviances, 0.99)) - floor + 1)
        return Mixture(self.encoder, fit.components, discriminants, floor), reach

    def _maximise(self, weights: Floats) -> Components:
        sizes = weights.sum(axis=1, dtype=float) + 1e-9
        priors = sizes**PRIOR_POWER
        means, covariance = self._gaussians(weights, sizes)
        # Columns of equal weight keep their correlation, and the matrix stays positive definite.
        covariance /= np.maximum.outer(self._exponents, self._exponents)
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        log_shares = np.empty((0, len(sizes)))
        if self.inputs.levels is not None:
            counts = self._by_level @ weights.T + PRIOR_ROWS * self._level_shares[:, None]
            # A level that no row has, such as an unseen one, favours no cluster.
            shares = np.where(counts > 0, counts / (sizes + PRIOR_ROWS), 1)
            log_shares = np.log(shares) * self._level_exponents[:, None]
        parts = (np.log(priors / priors.sum()), means, whitener, covariance.diagonal(), log_shares)
        return Components(*(part.astype(np.float32, order="C") for part in parts))

    def _gaussians(self, weights: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        """Means and variances come from every cell present, and correlations from whole rows."""
        incomplete, sums = self.inputs.incomplete, weights @ self._numbers.T
        in_incomplete = weights[:, incomplete].astype(float)
        whole_sizes = np.maximum(sizes - in_incomplete.sum(axis=1), 1e-9)
        whole_sums = sums - in_incomplete @ self._numbers[:, incomplete].T
        present = whole_sizes[:, None] + in_incomplete @ self.inputs.present.T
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


def _exponents(
    encoder: MixtureEncoder, column_weights: Floats | None, n_numbers: int
) -> tuple[Floats, Floats]:
    """For each number and each level, the power of its likelihood. The columns' mean is 1."""
    if column_weights is None:
        return np.ones(n_numbers), np.ones(sum(encoder.level_counts))
    numeric, categorical = np.split(column_weights**2, [len(encoder.features.means)])
    if encoder.axes is not None:
        # The axes are scaled by the weights already.
        numeric = np.square(encoder.axes).sum(axis=0)
    unit = np.append(numeric, categorical).mean()
    levels = np.repeat(categorical, encoder.level_counts)
    return np.maximum(numeric / unit, LEAST_EXPONENT), levels / unit


def _tie_probabilities(numbers: Floats) -> Floats:
    """For each of (p, n) columns, how often two cells are equal. Missing ones, at 0, never are."""
    some = numbers[:, :: -(-numbers.shape[1] // 500)]
    ordered = np.sort(some, axis=1)
    # In order, a cell equals as many earlier ones as it lies past the start of its run.
    places = np.arange(ordered.shape[1])
    starts = np.maximum.accumulate(places * (np.diff(ordered, prepend=np.nan) != 0), axis=1)
    return 2 * ((places - starts) * (ordered != 0)).sum(axis=1) / len(places) ** 2
