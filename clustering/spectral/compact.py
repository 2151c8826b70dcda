"""Compact clusters: a spectral cut finds where they are, and a mixture sharpens their borders."""

import numpy as np

from clustering.arrays import Integers
from clustering.distances.auto import AutoMetric, fit_auto
from clustering.distances.metric import Metric, column_weights
from clustering.graph.partition import Partition, rough_labels
from clustering.mixture.em import EMResult, MixtureEM
from clustering.mixture.encoder import fit_encoder
from clustering.mixture.n_clusters import score_n_clusters
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import Evidence
from clustering.spectral.kernels import Kernel, Kernels

# While k is sought, each is given fewer steps of the mixture.
SEARCH_STEPS = 8
# A lone outlier is no finding.
FEWEST_ROWS = 3
# Clusters are not compact when a mixture fitted to them mislabels this share of their rows.
SHAPED_SHARE = 0.02
# With variances this many times apart, a shared covariance would cut up the widest cluster.
UNLIKE_SPREADS = 30


class Mixtures:
    """Fits mixtures to the kernels' sample, whatever distance those were built on."""

    def __init__(
        self, kernels: Kernels, metric: Metric, options: SpectralOptions, rng: np.random.Generator
    ) -> None:
        sample, few = kernels.sample, kernels.wide_sample
        own = metric if isinstance(metric, AutoMetric) else fit_auto(sample.table, options, rng)
        given = column_weights(sample.table, options)
        weights = given if np.ptp(given) else None
        encoder = fit_encoder(own, sample.table, rng, weights)
        self._kernels, self._metric, self._rng = kernels, own, rng
        self.em = self._on_few = MixtureEM(encoder, sample.table, sample.sample_weight, weights)
        if few is not sample:
            self._on_few = MixtureEM(encoder, few.table, few.sample_weight, weights)

    def fit(self, kernel: Kernel, start: Partition, steps: int) -> EMResult | None:
        """None if the cut or the mixture leaves a cluster empty."""
        if start.has_empty_cluster:
            return None
        labels, n_clusters = start.labels[kernel.nodes], start.n_clusters
        if len(labels) == len(self.em.sample_weight):
            fit = self.em.fit(labels, n_clusters, steps)
        else:
            fit = self.em.fit(
                self._on_few.fit(labels, n_clusters, steps).components, n_clusters, steps
            )
        return None if fit.has_empty_cluster else fit

    def evidence(self, least: int) -> Evidence:
        """How distinct the mixtures of `least` clusters or more are."""
        kernels, few = self._kernels, self._kernels.wide_sample
        tried = range(least, kernels.most_clusters + 1)
        fewest = min(FEWEST_ROWS, float(few.sample_weight.sum()) / tried.stop)

        def likeliest(k: int) -> EMResult | None:
            starts = [rough_labels(kernel.spectrum, k, self._rng) for kernel in kernels.wide]
            fits = [self._on_few.fit(labels, k, SEARCH_STEPS) for labels in starts]
            fits = [f for f in fits if np.bincount(f.labels, few.sample_weight, k).min() >= fewest]
            return max(fits, key=lambda fit: fit.log_likelihood, default=None)

        points = self._metric.encode(few.table)
        return Evidence("distinctness", score_n_clusters(self._on_few, points, likeliest, tried))

    def gain(self, fit: EMResult | None) -> float:
        """What it gains over one cluster, in nats a row."""
        few, has_categories = self._kernels.wide_sample, self._kernels.categories is not None
        if not fit or (has_categories and self._metric.evidence.max() < 1):
            return 0.0
        # Shrunk correlations fit one slanted cloud badly, so that any division of it gains, and
        # unshrunk ones overfit a wide table.
        exact = MixtureEM(self.em.encoder, few.table, few.sample_weight, shrunk=False)
        return min(self.em.gain(fit), exact.gain(exact.fit(fit.components, fit.n_clusters, 2)))

    def describes(self, labels: Integers) -> bool:
        """Whether these clusters of the sample are compact, and could share a covariance."""
        n_clusters, points = int(labels.max()) + 1, self._kernels.sample.points
        spreads = [points[labels == label].var(axis=0).sum() for label in np.unique(labels)]
        mislabelled = np.mean(self.em.fit(labels, n_clusters, steps=1).labels != labels)
        return bool(mislabelled <= SHAPED_SHARE and max(spreads) <= UNLIKE_SPREADS * min(spreads))
