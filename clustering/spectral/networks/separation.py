"""Whether a graph's spectrum bears out a cut, or an even mesh or chance would give as much."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from clustering.arrays import Integers, Weights
from clustering.graph.graph import cluster_weights, normalised_cut
from clustering.graph.laplacian import Spectrum
from clustering.graph.partition import Partition
from clustering.labels import largest_first
from clustering.spectral.evidence import DECISIVE_GAP, Evidence, eigengaps
from clustering.spectral.stability import stability

SAMPLED_WEIGHT_ROWS = 256
# A graph is full, as a kernel's is, when more than this share of its pairs are linked.
FULL_SHARE = 0.5
# A random graph's eigenvalues may stray this factor past their limit, most of all in a sparse one.
EDGE_SLACK = 1.1
# Stable clusters pass these in mean and least stability. The halves of a line, which are the
# steadiest that even data gives, do not.
STABLE_MEAN, STABLE_LEAST = 0.8, 0.6
# A walk mixes inside clusters if the next eigenvalue is this many times the last, and their leak.
MIXING_GAP, MIXING_LEAK = 2.2, 1.25
# Eigenvalues bound the weight that can stay inside clusters. Real ones reach this share of the
# bound, and slices of one cloud in many dimensions do not.
LEAST_HELD = 0.55
# In a smaller graph, or one of strongest links, a cloud too has few eigenvalues beyond the noise.
FEWEST_NODES = 200
# An even chain's eigenvalues grow as 1, 4, 9, to within this share.
CHAIN_SLACK = 0.2
# A mesh's eigenvalues grow by more than this over a search; those of many communities do not.
BUNCHED = 5


@dataclass(frozen=True)
class SpectralTests:
    spectrum: Spectrum

    @cached_property
    def evidence(self) -> Evidence:
        return eigengaps(self.spectrum)

    def is_separated(self, partition: Partition, rng: np.random.Generator) -> bool:
        """Whether the graph has just these clusters."""
        n_clusters = partition.n_clusters
        if n_clusters == self.spectrum.graph.n_components:
            return True
        if n_clusters >= len(self.spectrum.eigenvalues):
            return False
        decisive = self.evidence.scores.get(n_clusters, 0) > DECISIVE_GAP
        beyond_noise = self._only_noise_follows(n_clusters)
        if self._is_full:
            # A kernel's eigenvalues fall in steps even on one cloud, so stability decides.
            likely = decisive or beyond_noise
        elif decisive or (
            beyond_noise and self._shows_noise and self._meets_spectral_bound(partition.labels)
        ):
            return True
        else:
            likely = beyond_noise or self._mixes_inside(partition.labels, n_clusters)
        return likely and _is_stable(partition, rng)

    @property
    def is_chain(self) -> bool:
        values = self.spectrum.eigenvalues[1:4]
        return len(values) == 3 and np.allclose(values / [1, 4, 9], values[0], CHAIN_SLACK, 0)

    @property
    def reaches_noise(self) -> bool:
        """Whether the last eigenvalue found is one that a random graph would have."""
        spectrum = self.spectrum
        return spectrum.is_normalised and 1 - spectrum.eigenvalues[-1] <= EDGE_SLACK * self._limit

    @property
    def is_crowded(self) -> bool:
        """Whether every eigenvalue found could be a community's, so that more may follow."""
        values = self.spectrum.eigenvalues
        if not self.spectrum.is_normalised or self._is_full or self.reaches_noise:
            return False
        return bool(values[-1] < BUNCHED * values[len(values) // 10])

    def _only_noise_follows(self, n_clusters: int) -> bool:
        """Whether just `n_clusters` eigenvalues of the normalised weights pass a random graph's."""
        last, following = 1 - self.spectrum.eigenvalues[n_clusters - 1 : n_clusters + 1]
        # At that limit, chance spaces eigenvalues about n^(-2/3) apart.
        apart = last > following * (1 + 2 * self.spectrum.graph.n_nodes ** (-2 / 3))
        return self.spectrum.is_normalised and apart and last > self._limit > following / EDGE_SLACK

    def _meets_spectral_bound(self, labels: Integers) -> bool:
        n_clusters = int(labels.max()) + 1
        bound = np.sum(1 - self.spectrum.eigenvalues[1:n_clusters])
        held = n_clusters - 1 - normalised_cut(self.spectrum.graph, labels)
        return bool(held > LEAST_HELD * bound)

    def _mixes_inside(self, labels: Integers, n_clusters: int) -> bool:
        """Whether a walk mixes in each cluster before it leaves (Peng, Sun and Zanetti 2015)."""
        last, following = self.spectrum.eigenvalues[n_clusters - 1 : n_clusters + 1]
        has_eigengap = self.spectrum.is_normalised and following > MIXING_GAP * last
        return bool(has_eigengap and following > MIXING_LEAK * self.leak(labels))

    def leak(self, labels: Integers) -> float:
        """The largest Rayleigh quotient of a cluster's centred indicator."""
        inside, volumes = cluster_weights(self.spectrum.graph.weights, labels)
        scales = volumes * (1 - volumes / volumes.sum())
        return float(((volumes - inside) / scales).max()) if scales.all() else np.inf

    @cached_property
    def _shares(self) -> Weights:
        """A sample of the rows of the normalised weights."""
        graph = self.spectrum.graph
        scale = np.maximum(self.spectrum.degrees + graph.regularisation, 1e-300) ** -0.5
        rows = np.arange(0, len(scale), -(-len(scale) // SAMPLED_WEIGHT_ROWS))
        return sparse.diags_array(scale[rows]) @ graph.weights[rows] * scale

    @cached_property
    def _is_full(self) -> bool:
        return bool((self._shares > 0).sum() > FULL_SHARE * np.prod(self._shares.shape))

    @property
    def _shows_noise(self) -> bool:
        return self.spectrum.graph.n_nodes >= FEWEST_NODES and not self.spectrum.graph.is_sparsified

    @cached_property
    def row_square(self) -> float:
        """The mean squared length of a row, which is 1 / degree in a regular graph."""
        return float((self._shares * self._shares).sum() / self._shares.shape[0])

    @cached_property
    def _limit(self) -> float:
        """Where a random graph's eigenvalues end: at twice the length of a row (Wigner)."""
        edge, regularisation = 2 * np.sqrt(self.row_square), self.spectrum.graph.regularisation
        if not regularisation:
            return float(edge)
        # However it is regularised, a hub with its leaves keeps up to this eigenvalue.
        weight = self.spectrum.degrees.sum() / self.spectrum.graph.weights.size
        return float(max(edge, np.sqrt(weight / (weight + regularisation))))


def _is_stable(partition: Partition, rng: np.random.Generator) -> bool:
    labels = largest_first(partition.labels)
    stabilities = stability(partition.embedding, labels, rng)
    return bool(stabilities[labels].mean() > STABLE_MEAN and stabilities.min() > STABLE_LEAST)
