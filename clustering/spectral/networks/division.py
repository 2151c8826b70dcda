"""A cut of a graph or of its main part, and how it is carried over to the other nodes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from clustering.arrays import Floats, Integers
from clustering.graph.graph import Graph
from clustering.graph.laplacian import Spectrum
from clustering.reporting import Notice
from clustering.spectral.evidence import Evidence

# A group is tiny below this share of what an even split would give it.
TINY_SHARE = 0.2


@dataclass(frozen=True)
class Division:
    # Of the graph that was cut, which may be a part or a variant of the one that is labelled.
    graph: Graph
    spectrum: Spectrum
    evidence: Evidence
    count: int
    labels: Integers
    embedding: Floats
    confidence: Floats
    # Whether the spectrum shows just `count` clusters, as that of a mesh or of chance would not.
    clear: bool
    # Whether the graph has clusters at all, where the spectrum can say.
    structured: bool | None
    warnings: tuple[Notice, ...] = ()

    def relabelled(self, labels: Integers) -> "Division":
        """A node that leaves its fellows gets a confidence of 0, since the embedding disagrees."""
        usual = sparse.coo_array((np.ones(len(labels)), (self.labels, labels))).argmax(axis=1)
        stayed = usual[self.labels] == labels
        return replace(self, labels=labels, confidence=self.confidence * stayed)

    def noting(self, code: str, message: str) -> "Division":
        return replace(self, warnings=(*self.warnings, Notice(code, message)))


def tiny_groups(division: Division) -> Integers:
    """The nodes of tiny clusters, and those on which an eigenvector is concentrated."""
    spectrum, limit = division.spectrum, TINY_SHARE / division.count
    volume = spectrum.degrees.sum()
    tiny = (np.bincount(division.labels, spectrum.degrees) < limit * volume)[division.labels]
    for vector in spectrum.vectors.T[spectrum.n_components : division.count]:
        # Spread evenly over a share p of the volume, a vector has squares of 1 / (p volume).
        peaks = np.flatnonzero(np.abs(vector) > (limit * volume) ** -0.5)
        tiny[peaks] |= np.sum((vector[peaks] * np.sqrt(spectrum.degrees[peaks])) ** 2) > 0.5
    return tiny


def subgraph(graph: Graph, kept: Integers) -> Graph:
    nodes = np.flatnonzero(kept)
    rows = graph.weights[nodes]
    weights = rows[:, nodes] if sparse.issparse(rows) else rows.take(nodes, axis=1)
    return replace(graph, weights=weights, sample_weight=graph.sample_weight[nodes])


def extended(division: Division, graph: Graph, kept: Integers) -> Division:
    """Carry a division of the `kept` nodes to all.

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
        division,
        labels=np.where(reached, division.labels[places], np.bincount(division.labels).argmax()),
        embedding=division.embedding[places] * reached[:, None],
        confidence=division.confidence[places] * reached,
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
