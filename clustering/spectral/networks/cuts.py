"""The spectral cuts of one graph, at the numbers of clusters that its spectrum suggests."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from clustering.arrays import Floats, Integers, Mask
from clustering.graph.graph import Graph, modularity
from clustering.graph.laplacian import LOOSE_TOLERANCE, smallest_eigenpairs
from clustering.graph.partition import cut
from clustering.linalg.operator import long_order
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Notice
from clustering.spectral.evidence import eigenpairs_needed
from clustering.spectral.networks.borders import at_bottlenecks
from clustering.spectral.networks.separation import SpectralTests
from clustering.spectral.selection import Candidate, Scores

# From this size, a cut whose borders will be moved anyway starts from rough eigenvectors.
ROUGH_NODES = 500
# The automatic search holds about this many eigenvector entries, but tries at least FEWEST_TRIED.
SEARCH_CELLS, FEWEST_TRIED = 4_200_000, 14
# A small world of this size starts with FEWEST_TRIED, in case only noise follows them.
STAGED_NODES = 5000
# A graph with more communities than the usual search can count is searched again for this many.
MOST_TRIED = 200
# Besides the widest eigengap, the next few are tried if they are at least this wide.
GAPS_TRIED, LEAST_GAP = 4, np.log(1.5)


@dataclass(frozen=True, kw_only=True)
class GraphCandidate(Candidate):
    """Its arrays cover the whole graph, though its partition may be of a part or a variant."""

    embedding: Floats
    confidence: Floats
    tests: SpectralTests
    # Whether its borders were moved to narrow places that k-means had missed.
    at_bottlenecks: bool = False
    warnings: tuple[Notice, ...] = ()

    def warned(self, code: str, message: str) -> Self:
        return replace(self, warnings=(*self.warnings, Notice(code, message)))

    def relabelled(self, labels: Integers) -> Self:
        """A node that changes cluster gets a confidence of 0, since the embedding disagrees."""
        usual = sparse.coo_array((np.ones(len(labels)), (self.labels, labels))).argmax(axis=1)
        stayed = usual[self.labels] == labels
        return replace(self, labels=labels, confidence=self.confidence * stayed)

    def extended(self, graph: Graph, kept: Mask) -> Self:
        """From the `kept` nodes of `graph` to all of them.

        Each other node follows the kept one that it reaches with the least resistance. If there is
        none, it joins the largest cluster from the origin of the embedding, with a confidence of 0.
        """
        size, aside = len(kept), np.flatnonzero(~kept)
        links = sparse.coo_array(graph.weights[aside])
        resistances = 1 / np.maximum(links.data.astype(float), 1e-300)
        inward = sparse.csr_array((resistances, (links.col, aside[links.row])), (size, size))
        leaders = np.where(kept, np.arange(size), -1)
        if len(starts := np.unique(links.col[kept[links.col]])):
            found = dijkstra(inward, indices=starts, min_only=True, return_predecessors=True)[2]
            leaders[aside] = np.maximum(found[aside], -1)
        reached, places = leaders >= 0, (np.cumsum(kept) - 1)[leaders]
        return replace(
            self,
            labels=np.where(reached, self.labels[places], np.bincount(self.labels).argmax()),
            embedding=self.embedding[places] * reached[:, None],
            confidence=self.confidence[places] * reached,
        )

    def with_clusters(self, own: Integers, n_more: int) -> Self:
        """With `n_more` clusters for the nodes whose `own` is not negative."""
        if not n_more:
            return self
        return replace(
            self,
            n_clusters=self.n_clusters + n_more,
            labels=np.where(own >= 0, self.n_clusters + own, self.labels),
            confidence=np.where(own >= 0, np.float32(1), self.confidence),
        )


def by_modularity(graph: Graph, candidates: Iterable[GraphCandidate]) -> list[GraphCandidate]:
    return [one.scored(fit=modularity(graph, one.labels)) for one in candidates]


def spectral_cuts(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """With k to be found, more and more eigenvalues are computed until they suggest some."""
    size, asked, laplacian = graph.n_nodes, options.n_clusters, options.laplacian
    if isinstance(asked, int):
        tolerance = LOOSE_TOLERANCE if options.moves_borders and size > ROUGH_NODES else None
        spectrum = smallest_eigenpairs(graph, asked + 1, laplacian, rng, tolerance)
        return [_cut_at(SpectralTests(spectrum), asked, options, rng)]
    most = min(max(SEARCH_CELLS // size, FEWEST_TRIED), MOST_TRIED + 1, max(size // 4, 2) + 1)
    usual = min(eigenpairs_needed("auto", size), most)
    staged = size >= STAGED_NODES and sparse.issparse(graph.weights)
    first = FEWEST_TRIED if staged and long_order(graph.weights) is None else usual
    for n_pairs in sorted({first, usual, most}):
        spectrum = smallest_eigenpairs(graph, n_pairs, laplacian, rng, LOOSE_TOLERANCE)
        tests = SpectralTests(spectrum)
        if n_pairs < usual and not tests.reaches_noise:
            continue
        candidates = _at_eigengaps(tests, options, rng)
        if any(one.scores.separated for one in candidates) or not tests.is_crowded:
            return candidates
    finest = _cut_at(tests, most - 1, options, rng)
    message = (
        f"The graph seems to have more communities than the {finest.n_clusters} that were searched "
        "for, so some clusters hold several. Give n_clusters to part them."
    )
    return [finest.scored(separated=True).warned("more_clusters", message)]


def _at_eigengaps(
    tests: SpectralTests, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """The widest often parts only the far groups, each of which may hold clusters that touch."""
    evidence, graph = tests.evidence, tests.spectrum.graph
    best, *others = evidence.ranking[: GAPS_TRIED + 1]
    for finer in sorted((k for k in others if k > best), reverse=True):
        if evidence.scores[finer] > LEAST_GAP:
            candidate = _cut_at(tests, finer, options, rng, bottlenecks=False)
            if candidate.scores.separated:
                return [candidate]
    widest = _cut_at(tests, best, options, rng)
    if widest.scores.separated or not graph.regularisation:
        return [widest]
    # In a social network, no one eigengap stands out.
    return by_modularity(graph, [widest, *(_cut_at(tests, k, options, rng) for k in others)])


def _cut_at(
    tests: SpectralTests,
    n_clusters: int,
    options: SpectralOptions,
    rng: np.random.Generator,
    bottlenecks: bool = True,
) -> GraphCandidate:
    partition = cut(tests.spectrum, n_clusters, rng, options.assign if n_clusters > 1 else "kmeans")
    candidate = GraphCandidate(
        n_clusters=n_clusters,
        labels=partition.labels,
        scores=Scores(separated=tests.is_separated(partition, rng)),
        partition=partition,
        evidence=tests.evidence,
        embedding=partition.embedding,
        confidence=partition.confidence,
        tests=tests,
    )
    # The bottlenecks of an even chain are there by chance.
    if candidate.scores.separated or not (bottlenecks and options.moves_borders) or tests.is_chain:
        return candidate
    if (labels := at_bottlenecks(partition, rng)) is None:
        return candidate
    return replace(candidate.relabelled(labels), at_bottlenecks=True)
