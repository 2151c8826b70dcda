"""A spectral cut of a graph or of its main part, and whether the spectrum bears it out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.eigensolve.laplacian import Spectrum, smallest_eigenpairs
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Notice
from clustering.spectral.partition import cut
from clustering.trust.evidence import DECISIVE_GAP, Evidence, eigengaps, pairs_needed

# A group is tiny below this share of what an even split would give it.
TINY_SHARE = 0.2
# The automatic search holds about this many eigenvector entries, but tries at least FEWEST_TRIED.
SEARCH_CELLS, FEWEST_TRIED = 4_200_000, 12
# A random graph's eigenvalues may stray this factor past their limit, most of all in a sparse one.
EDGE_SLACK = 1.1
CHAIN_SLACK = 0.05
SAMPLED_ROWS = 256


@dataclass(frozen=True)
class Division:
    # Of the graph that was cut, which may be a part or a variant of the one that is labelled.
    graph: Graph
    spectrum: Spectrum
    evidence: Evidence
    # Whether the eigenvalues show a gap after `count` that neither a mesh nor chance would.
    clear: bool
    count: int
    labels: Integers
    embedding: Floats
    confidence: Floats
    warnings: tuple[Notice, ...] = ()

    @property
    def structured(self) -> bool | None:
        """Whether the graph has clusters at all, where the eigenvalues alone can say."""
        if self.clear:
            return True
        # An even chain's eigenvalues grow as 1, 4, 9. Its ends would pass for stable clusters.
        values = self.spectrum.eigenvalues[1:4]
        chain = values[:1] * np.arange(1, len(values) + 1) ** 2
        return False if len(values) > 2 and np.allclose(values, chain, CHAIN_SLACK, 0) else None

    def noting(self, code: str, message: str) -> "Division":
        return replace(self, warnings=(*self.warnings, Notice(code, message)))


def divide(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, pieces: Integers | None = None
) -> Division:
    size, asked = len(graph.masses), options.n_clusters
    wanted = pairs_needed(asked, size)
    if asked == "auto":
        wanted = min(wanted, max(SEARCH_CELLS // size, FEWEST_TRIED + 1))
    spectrum = smallest_eigenpairs(graph, wanted, options.laplacian, rng, pieces=pieces)
    normalised = options.laplacian != "unnormalised"
    evidence = eigengaps(spectrum.eigenvalues, normalised)
    count = asked if isinstance(asked, int) else evidence.best
    assign = options.assign if count > 1 else "kmeans"
    parts = cut(graph, spectrum, count, rng, options.laplacian, assign)
    clear = count == spectrum.n_components or evidence.scores.get(count, 0) > DECISIVE_GAP
    clear = clear or (normalised and _only_noise_follows(graph, spectrum, count))
    found = parts.labels, parts.embedding, parts.confidence
    return Division(graph, spectrum, evidence, bool(clear), count, *found)


def _only_noise_follows(graph: Graph, spectrum: Spectrum, count: int) -> bool:
    """Whether just `count` eigenvalues of the normalised weights pass those of a random graph.

    Those end at twice the typical length of a row (Wigner), give or take n^(-2/3).
    """
    size = len(graph.masses)
    if count >= len(spectrum.eigenvalues):
        return False
    reach = np.maximum(spectrum.degrees + graph.teleport, 1e-300)
    rows = np.arange(0, size, -(-size // SAMPLED_ROWS))
    shares = sparse.diags_array(reach[rows] ** -0.5) @ graph.weights[rows] * reach**-0.5
    edge = 2 * np.sqrt((shares * shares).sum() / len(rows))
    last, following = 1 - spectrum.eigenvalues[count - 1 : count + 1]
    apart = last > following * (1 + 2 * size ** (-2 / 3))
    return bool(apart and last > edge and following < EDGE_SLACK * edge)


def subgraph(graph: Graph, kept: Integers) -> Graph:
    nodes = np.flatnonzero(kept)
    rows = graph.weights[nodes]
    weights = rows[:, nodes] if sparse.issparse(rows) else rows.take(nodes, axis=1)
    return replace(graph, weights=weights, masses=graph.masses[nodes])


def extended(division: Division, graph: Graph, kept: Integers) -> Division:
    """Carry a division of the `kept` nodes to all, with a confidence of 0 for the others.

    Each follows the kept node that it reaches with the least resistance, if there is one, and
    otherwise joins the largest cluster from the origin of the embedding.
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
        division,
        labels=np.where(reached, division.labels[places], np.bincount(division.labels).argmax()),
        embedding=division.embedding[places] * reached[:, None],
        confidence=division.confidence[places] * kept,
    )


def with_clusters(division: Division, own: Integers, count: int) -> Division:
    """Add `count` clusters, for the nodes whose `own` is not negative."""
    if not count:
        return division
    return replace(
        division,
        count=division.count + count,
        labels=np.where(own >= 0, division.count + own, division.labels),
        confidence=np.where(own >= 0, np.float32(1), division.confidence),
    )
