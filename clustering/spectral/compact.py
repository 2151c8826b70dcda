"""Compact clusters: wide kernels find where they are, and a mixture sharpens their borders."""

from functools import cache
from itertools import combinations

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.distances.auto import AutoMetric
from clustering.graph.build import Sample
from clustering.mixture.em import EMResult, MixtureEM
from clustering.mixture.encoder import fit_encoder
from clustering.spectral.candidates import Candidate
from clustering.spectral.count import compact_scores
from clustering.spectral.evidence import Evidence
from clustering.spectral.troughs import DEEP, trough, whole_clusters

# While k is sought, each is given fewer steps of the mixture.
SEARCH_STEPS = 8
FEWEST_ROWS = 3
# A mixture that gains this many nats for each nat of its labels has found more than the shape of
# one cloud: the whole gain from cutting up a uniform column is 0.18.
CLEAR_GAIN = 0.3


class Mixtures:
    """Refines labels on `sample`, of which the wide kernels saw only the `few` rows."""

    def __init__(
        self,
        metric: AutoMetric,
        sample: Sample,
        few: Sample,
        rng: np.random.Generator,
        weights: Floats | None,
    ) -> None:
        self._metric, self._few, self._rng = metric, few, rng
        reader = fit_encoder(metric, sample.table, rng, weights)
        self.em = MixtureEM(reader, sample.table, sample.sample_weight, weights)
        self._on_few = (
            self.em if few is sample else MixtureEM(reader, few.table, few.sample_weight, weights)
        )

    def refine(self, found: Candidate, labels: Integers, count: int, steps: int) -> EMResult:
        """Start from the labels of a candidate's nodes."""
        labels = labels[found.nodes]
        if len(labels) == len(self.em.sample_weight):
            return self.em.fit(labels, count, steps)
        start = self._on_few.fit(labels, count, steps).components
        return self.em.fit(start, count, steps)

    def evidence(self, wide: list[Candidate], counts: range, hint: int) -> Evidence:
        sample_weight = self._few.sample_weight
        # A lone outlier is no finding.
        fewest = min(FEWEST_ROWS, sample_weight.sum() / counts.stop)

        @cache
        def fit_of(count: int) -> EMResult | None:
            starts = [found.rough_labels(count, self._rng) for found in wide]
            fits = [self._on_few.fit(labels, count, SEARCH_STEPS) for labels in starts]
            whole = [
                fit for fit in fits if np.bincount(fit.labels, sample_weight, count).min() >= fewest
            ]
            return max(whole, key=lambda fit: fit.log_likelihood, default=None)

        points = self._metric.encode(self._few.table)
        scores = compact_scores(self._on_few, points, fit_of, counts, hint)
        best = max(scores, key=scores.__getitem__)
        if fit := fit_of(best):
            odds = fit.components.log_joint(self.em.inputs)[0]
            whole = whole_clusters(odds, self.em.sample_weight)
            if counts.start <= whole < best:
                scores[whole] = scores.get(whole, 0) + scores[best]
        return Evidence("distinctness", dict(sorted(scores.items())))

    def has_troughs(self, coarse: Integers, fine: Integers) -> bool:
        """Whether the data thins out deeply between any two `fine` parts of a `coarse` group."""
        count, sample_weight = int(fine.max()) + 1, self.em.sample_weight
        scores = self.em.fit(fine, count, steps=1).components.log_joint(self.em.inputs)[0]
        homes = [np.bincount(coarse[fine == label], minlength=1).argmax() for label in range(count)]
        return all(
            trough(scores[one] - scores[other], sample_weight, fine == one, fine == other) < DEEP
            for one, other in combinations(range(count), 2)
            if homes[one] == homes[other]
        )

    def has_structure(self, fit: EMResult | None, categorical: bool) -> bool | None:
        """None where the likelihood leaves it open."""
        gain = self.em.gain(fit) if fit else 0
        if not fit or gain <= 0 or (categorical and self._metric.evidence.max() < 1):
            return False
        clear = CLEAR_GAIN * np.log(fit.n_clusters)
        if gain <= clear:
            return None
        # Shrunk correlations fit one slanted cloud badly, and then any division of it gains.
        exact = MixtureEM(self.em.encoder, self._few.table, self._few.sample_weight, shrunk=False)
        return exact.gain(exact.fit(fit.components, fit.n_clusters, steps=2)) > clear or None
