"""Clusters of any shape: the cuts of narrow kernels, and how many groups they set apart."""

from functools import cached_property
from itertools import combinations

import numpy as np

from clustering.arrays import Floats, Integers, group_sums
from clustering.graph.graph import conductances, normalised_cut
from clustering.graph.partition import Partition, cut, rough_labels
from clustering.parallel import parallel_map_seeded
from clustering.spectral.evidence import DECISIVE_GAP, Evidence
from clustering.spectral.kernels import Kernel, Kernels

# A decisive eigengap this large, or half as large as any, counts without a dip in the density.
SURE_GAP = np.log(10)
# Categories always part a narrow graph, and chance parts a line. There, an eigengap must be this
# large.
CATEGORY_GAP, LINE_GAP = np.log(50), np.log(15)
# Beside categories, a cut must part this share of the rows from most with the same levels.
PARTED_SHARE = 0.05
# A k is decisive when any finer cut has this many times the conductance.
DECISIVE_CONDUCTANCE = 3
# In more dimensions than this, cuts of one cloud differ as much.
THIN_DIMENSIONS = 4
# It is tried up to this many clusters, or this many past the last decisive eigengap.
MOST_BY_CONDUCTANCE, FURTHER_CLUSTERS = 7, 2
# A dip is the least density between two clusters, over the lesser at their centres. It is about 1
# inside an even cloud.
DEEP_DIP = 0.4
# Density is measured at these places from one centre to the other, under a kernel this wide.
DIP_PLACES, DIP_WIDTH = np.linspace(0, 1, 9), 0.1
# That line is drawn between the means of this many rows of each cluster.
CENTRE_ROWS = 100


class Shapes:
    def __init__(self, kernels: Kernels, rng: np.random.Generator) -> None:
        self._kernels, self._rng = kernels, rng
        # An eigengap up to this can come from categories or chance, without any clusters.
        has_categories = kernels.categories is not None
        self._chance_gap = CATEGORY_GAP if has_categories else LINE_GAP * kernels.is_line

    @cached_property
    def evidence(self) -> Evidence:
        """For each k, the largest eigengap of any narrow kernel, or else of any wide one."""
        kernels = self._kernels.narrow or self._kernels.wide
        scores = {k: max(one.eigengap(k) for one in kernels) for k in kernels[0].evidence.scores}
        decisive = not self._chance_gap and any(one.evidence.decisive for one in kernels)
        return Evidence("eigengap", scores, decisive)

    def clearest(self, n_clusters: int) -> Kernel:
        return max(self._kernels.narrow, key=lambda kernel: kernel.eigengap(n_clusters))

    def labels(self, n_clusters: int) -> Integers:
        """The sample's, under the clearest kernel."""
        kernel = self.clearest(n_clusters)
        return cut(kernel.spectrum, n_clusters, self._rng).labels[kernel.nodes]

    def n_separated(self) -> int:
        """The most groups that the graphs set decisively apart, or 0."""
        scores, most = self.evidence.scores, self._kernels.most_clusters
        sure = min(SURE_GAP, max(scores.values()) / 2)
        decisive = {k for k in scores if scores[k] > max(self._chance_gap, DECISIVE_GAP)}
        found = max((k for k in decisive if scores[k] >= sure), default=0)
        if not self._kernels.narrow or self._chance_gap or found >= most:
            return found
        if found or self._is_thin:
            last = min(max(found + FURTHER_CLUSTERS, MOST_BY_CONDUCTANCE), most)
            decisive |= self._cheap_cuts(max(found + 1, 2), last)
        for finer in sorted(k for k in decisive if k > found):
            # Beyond the first groups this may be chance, which leaves no dip in the density.
            if not found or self._has_dips(self.labels(found), self.labels(finer)):
                found = finer
        return found

    def is_spurious(self, kernel: Kernel, partition: Partition) -> bool:
        """Whether a cut may merely follow chance, or the levels of categories."""
        categories, n_clusters = self._kernels.categories, partition.n_clusters
        if partition.has_empty_cluster or kernel.eigengap(n_clusters) < self._chance_gap:
            return True
        if categories is None:
            return False
        weights = self._kernels.sample.sample_weight
        votes = _votes(categories, partition.labels[kernel.nodes], weights)
        return bool(1 - votes.max(axis=1).sum() / weights.sum() <= PARTED_SHARE)

    @property
    def _is_thin(self) -> bool:
        """Whether a few coordinates hold the variance, by its participation ratio."""
        variances = self._kernels.sample.points.var(axis=0)
        return bool(variances.sum() ** 2 <= THIN_DIMENSIONS * np.square(variances).sum())

    def _cheap_cuts(self, first: int, last: int) -> set[int]:
        """Each k from `first` to `last` whose cut costs far less than any finer one.

        Eigengaps say the same of round clusters, but a long, thin one has small eigenvalues itself.
        """

        def ratios(kernel: Kernel, rng: np.random.Generator) -> Floats:
            spectrum = kernel.spectrum
            cuts = [rough_labels(spectrum, k, rng) for k in range(first, last + 2)]
            costs = np.array([conductances(spectrum.graph, labels).max() for labels in cuts])
            return np.minimum.accumulate(costs[::-1])[::-1][1:] / costs[:-1]

        # The geometric mean keeps one graph's chance cut from deciding.
        logs = np.log(parallel_map_seeded(ratios, self._kernels.narrow, self._rng)).mean(axis=0)
        return set((first + np.flatnonzero(logs > np.log(DECISIVE_CONDUCTANCE))).tolist())

    def _has_dips(self, coarse: Integers, fine: Integers) -> bool:
        """Whether the data thins out deeply between any two `fine` parts of a `coarse` group."""
        sample, metric = self._kernels.sample, self._kernels.narrow[0].row_graph.sample.metric
        parts = [np.flatnonzero(fine == label) for label in np.unique(fine)]

        def dip(first: Integers, second: Integers) -> float:
            both = np.append(first, second)
            points = sample.points[both]
            ends = (sample.points[at[:: -(-len(at) // CENTRE_ROWS)]] for at in (first, second))
            to_first, to_second = (metric.squared(points, end).mean(axis=1) for end in ends)
            # The difference is linear in a row's place along the line between the two means.
            along = to_first - to_second
            start, stop = map(np.median, np.split(along, [len(first)]))
            offsets = (along - start) / (stop - start or 1) - DIP_PLACES[:, None]
            density = np.exp(-((offsets / DIP_WIDTH) ** 2) / 2) @ sample.sample_weight[both]
            return float(density[1:-1].min() / max(density[[0, -1]].min(), 1e-9))

        return all(
            dip(first, second) < DEEP_DIP
            for first, second in combinations(parts, 2)
            if np.bincount(coarse[first]).argmax() == np.bincount(coarse[second]).argmax()
        )


def cut_of(kernel: Kernel, labels: Integers) -> float:
    """The normalised cut of the sample's labels, once each node takes its rows' commonest."""
    graph, votes = kernel.spectrum.graph, _votes(kernel.nodes, labels, np.ones(len(labels)))
    return normalised_cut(graph, np.pad(votes.argmax(axis=1), (0, graph.n_nodes - len(votes))))


def _votes(groups: Integers, labels: Integers, weights: Floats) -> Floats:
    """The weight of each group's rows that have each label."""
    shape = int(groups.max()) + 1, int(labels.max()) + 1
    cells = np.ravel_multi_index((groups, labels), shape)
    return group_sums(cells, weights, shape[0] * shape[1]).reshape(shape)
