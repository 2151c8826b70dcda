"""Whether a graph's spectrum bears out a cut, or an even mesh or chance would give as much."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from clustering.arrays import Integers, Weights
from clustering.graph.graph import Graph
from clustering.graph.laplacian import Spectrum
from clustering.graph.objectives import cluster_weights, modularity, normalised_cut
from clustering.graph.partition import Partition
from clustering.labels import largest_first
from clustering.spectral.evidence import DECISIVE_GAP, Evidence, eigengaps
from clustering.spectral.stability import stability

SAMPLED_ROWS = 256
# A graph is full, as a kernel's is, when more than this share of its pairs are linked.
FULL_SHARE = 0.5
# A random graph's eigenvalues may stray this factor past their limit, most of all in a sparse one.
EDGE_SLACK = 1.1
# And its modularity this factor.
CHANCE_SLACK = 1.15
# Firm clusters pass these in mean and least stability. The halves of a line, which are the
# steadiest that even data gives, do not.
FIRM_MEAN, FIRM_LEAST = 0.8, 0.6
# Clusters are sealed when the next eigenvalue is this many times the last, and times their leaks.
SEALED_GAP, SEALED_LEAK = 2.2, 1.25
# Clusters hold at least this share of what their eigenvalues promise. Slices of one cloud in many
# dimensions hold less.
LEAST_HELD = 0.55
# In a smaller graph, or one of strongest links, a cloud too has few eigenvalues beyond the noise.
FEWEST_NODES = 200
# A chain's eigenvalues grow as 1, 4, 9: to within CHAIN_SLACK if it is even, and in any case by
# CHAIN_GROWTH at first. With no bottleneck, its halves' squared leak passes this share of it.
CHAIN_SLACK, CHAIN_GROWTH, OPEN_CHAIN = 0.2, 2.5, 0.2
# A mesh's eigenvalues grow by more than this over a search; those of many communities do not.
BUNCHED = 5


@dataclass(frozen=True)
class Verdict:
    graph: Graph
    spectrum: Spectrum
    laplacian: str

    @property
    def normalised(self) -> bool:
        """Only such eigenvalues can be held against what chance gives."""
        return self.laplacian != "unnormalised"

    @cached_property
    def evidence(self) -> Evidence:
        return eigengaps(self.spectrum.eigenvalues, self.normalised)

    def is_clear(self, parts: Partition, rng: np.random.Generator) -> bool:
        """Whether the graph has just these clusters."""
        count = parts.vectors.shape[1]
        if count == self.spectrum.n_components:
            return True
        if count >= len(self.spectrum.eigenvalues):
            return False
        decisive = self.evidence.scores.get(count, 0) > DECISIVE_GAP
        beyond_noise = self._only_noise_follows(count)
        if self._is_full:
            # A kernel's eigenvalues fall in steps even on one cloud, so stability decides.
            likely = decisive or beyond_noise
        elif decisive or (beyond_noise and self._shows_noise and self._is_held(parts.labels)):
            return True
        else:
            likely = beyond_noise or self._is_sealed(parts.labels, count)
        return likely and _is_firm(parts, rng)

    def is_chain(self) -> bool:
        values = self.spectrum.eigenvalues[1:4]
        return len(values) == 3 and np.allclose(values / [1, 4, 9], values[0], CHAIN_SLACK, 0)

    def has_structure(self, labels: Integers) -> bool | None:
        """Whether a graph whose cut is not clear has clusters at all, if the spectrum can say."""
        # The ends of a chain would pass for stable clusters.
        if self.is_chain():
            return False
        values = self.spectrum.eigenvalues[1:3]
        if not self.normalised or len(values) < 2:
            return None
        if self.graph.regularisation:
            # About the most that chance allows these degrees (Reichardt and Bornholdt 2006).
            shares = self.graph.weights / self.spectrum.degrees.sum()
            chance = np.sqrt(shares**2 @ np.ones(len(labels))).sum()
            return bool(modularity(self.graph, labels) > CHANCE_SLACK * chance)
        if labels.max() == 1 and values[1] > CHAIN_GROWTH * values[0]:
            return False if self._leak(labels) ** 2 > OPEN_CHAIN * values[0] else None
        # No sparse graph's weights have a smaller second eigenvalue (Alon and Boppana).
        least = 4 * self._row_square * (1 - self._row_square)
        return False if (1 - values[0]) ** 2 < least else None

    def reaches_noise(self) -> bool:
        """Whether the last eigenvalue found is one that a random graph would have."""
        return self.normalised and 1 - self.spectrum.eigenvalues[-1] <= EDGE_SLACK * self._edge

    def is_crowded(self) -> bool:
        """Whether every eigenvalue found could be a community's, so that more may follow."""
        values = self.spectrum.eigenvalues
        if not self.normalised or self._is_full or self.reaches_noise():
            return False
        return bool(values[-1] < BUNCHED * values[len(values) // 10])

    def _only_noise_follows(self, count: int) -> bool:
        """Whether just `count` eigenvalues of the normalised weights pass a random graph's."""
        last, following = 1 - self.spectrum.eigenvalues[count - 1 : count + 1]
        # At the edge, chance spaces eigenvalues about n^(-2/3) apart.
        apart = last > following * (1 + 2 * self.graph.n_nodes ** (-2 / 3))
        return self.normalised and apart and last > self._edge > following / EDGE_SLACK

    def _is_held(self, labels: Integers) -> bool:
        count = int(labels.max()) + 1
        promised = np.sum(1 - self.spectrum.eigenvalues[1:count])
        return bool(count - 1 - normalised_cut(self.graph, labels) > LEAST_HELD * promised)

    def _is_sealed(self, labels: Integers, count: int) -> bool:
        """Whether a walk mixes in each cluster before it leaves (Peng, Sun and Zanetti 2015)."""
        last, following = self.spectrum.eigenvalues[count - 1 : count + 1]
        incomplete = self.normalised and following > SEALED_GAP * last
        return bool(incomplete and following > SEALED_LEAK * self._leak(labels))

    def _leak(self, labels: Integers) -> float:
        """The largest Rayleigh quotient of a cluster's centred indicator."""
        inside, volumes = cluster_weights(self.graph.weights, labels)
        scales = volumes * (1 - volumes / volumes.sum())
        return float(((volumes - inside) / scales).max()) if scales.all() else np.inf

    @cached_property
    def _shares(self) -> Weights:
        """A sample of the rows of the normalised weights."""
        reach = np.maximum(self.spectrum.degrees + self.graph.regularisation, 1e-300)
        rows = np.arange(0, len(reach), -(-len(reach) // SAMPLED_ROWS))
        return sparse.diags_array(reach[rows] ** -0.5) @ self.graph.weights[rows] * reach**-0.5

    @cached_property
    def _is_full(self) -> bool:
        return bool((self._shares > 0).sum() > FULL_SHARE * np.prod(self._shares.shape))

    @property
    def _shows_noise(self) -> bool:
        return self.graph.n_nodes >= FEWEST_NODES and self.graph.about["graph"] == "given"

    @cached_property
    def _row_square(self) -> float:
        """The mean squared length of a row, which is 1 / degree in a regular graph."""
        return float((self._shares * self._shares).sum() / self._shares.shape[0])

    @cached_property
    def _edge(self) -> float:
        """Where a random graph's eigenvalues end: at twice the length of a row (Wigner)."""
        edge, regularisation = 2 * np.sqrt(self._row_square), self.graph.regularisation
        if not regularisation:
            return float(edge)
        # However it is regularised, a hub with its leaves keeps up to this eigenvalue.
        weight = self.spectrum.degrees.sum() / self.graph.weights.size
        return float(max(edge, np.sqrt(weight / (weight + regularisation))))


def _is_firm(parts: Partition, rng: np.random.Generator) -> bool:
    labels = largest_first(parts.labels)
    stabilities = stability(parts.embedding, labels, rng)
    return bool(stabilities[labels].mean() > FIRM_MEAN and stabilities.min() > FIRM_LEAST)
