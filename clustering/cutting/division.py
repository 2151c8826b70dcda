"""A spectral cut of a graph or of its main part, with the search for its number of clusters."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.cutting.bottlenecks import at_bottlenecks
from clustering.cutting.verdict import Verdict
from clustering.eigensolve.cut import normalised_cut
from clustering.eigensolve.laplacian import LOOSE_TOLERANCE, Spectrum, smallest_eigenpairs
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Notice
from clustering.spectral.partition import cut
from clustering.trust.evidence import Evidence, pairs_needed

# A group is tiny below this share of what an even split would give it.
TINY_SHARE = 0.2
# The automatic search holds about this many eigenvector entries, but tries at least FEWEST_TRIED.
SEARCH_CELLS, FEWEST_TRIED = 4_200_000, 12
# A graph with more communities than the usual search can count is searched again for this many.
MOST_TRIED = 200
# Besides the widest eigengap, the next few are tried if they are at least this wide.
GAPS_TRIED, LEAST_GAP = 4, np.log(1.5)
# The eigenvalues' sum bounds the normalised cut. Communities come within this factor of it, and
# pieces of one cloud do not.
NEAR_BOUND = 1.5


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


def divide(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, pieces: Integers | None = None
) -> Division:
    size, asked, laplacian = len(graph.masses), options.n_clusters, options.laplacian
    wanted = pairs_needed(asked, size)
    if isinstance(asked, int):
        spectrum = smallest_eigenpairs(graph, wanted, laplacian, rng, pieces=pieces)
        return _first_clear(Verdict(graph, spectrum, laplacian), [asked], options, rng)
    most = min(max(SEARCH_CELLS // size, FEWEST_TRIED + 1), MOST_TRIED + 1, max(size // 4, wanted))
    for pairs in sorted({min(wanted, most), most}):
        spectrum = smallest_eigenpairs(graph, pairs, laplacian, rng, LOOSE_TOLERANCE, pieces)
        verdict = Verdict(graph, spectrum, laplacian)
        division = _first_clear(verdict, _counts(verdict.evidence), options, rng)
        if division.clear or not verdict.is_crowded():
            return division
        finest = _first_clear(verdict, [pairs - 1], options, rng)
        if normalised_cut(graph, finest.labels) > NEAR_BOUND * spectrum.eigenvalues[:-1].sum():
            return division
    return replace(finest, structured=True).noting(
        "more_clusters",
        f"The graph seems to have more communities than the {finest.count} that were searched for, "
        "so some clusters hold several. Give n_clusters to part them.",
    )


def _first_clear(
    verdict: Verdict, counts: list[int], options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """The cut at the first of `counts` that the spectrum bears out, or else at the last."""
    graph, spectrum = verdict.graph, verdict.spectrum
    for count in counts:
        assign = options.assign if count > 1 else "kmeans"
        parts = cut(graph, spectrum, count, rng, options.laplacian, assign)
        if clear := verdict.is_clear(parts, rng):
            break
    found = parts.labels, parts.embedding, parts.confidence
    division = Division(graph, spectrum, verdict.evidence, count, *found, clear, structured=True)
    if clear:
        return division
    # The bottlenecks of an even chain are there by chance.
    sought = options.refines and not verdict.is_chain()
    if sought and (labels := at_bottlenecks(graph, spectrum, parts.labels, rng)) is not None:
        return division.relabelled(labels)
    return replace(division, structured=False if verdict.is_featureless(parts.labels) else None)


def _counts(evidence: Evidence) -> list[int]:
    """The numbers of clusters to try, most first and ending with that of the widest eigengap.

    The widest often parts only the far groups, each of which may hold clusters that touch.
    """
    best, *others = evidence.ranking[: GAPS_TRIED + 1]
    finer = [count for count in others if count > best and evidence.scores[count] > LEAST_GAP]
    return [*sorted(finer, reverse=True), best]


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
    return replace(graph, weights=weights, masses=graph.masses[nodes])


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
