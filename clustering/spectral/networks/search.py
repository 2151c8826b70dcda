"""The spectral cut of one graph, and the search for its number of clusters."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.arrays import Integers
from clustering.graph.graph import Graph
from clustering.graph.laplacian import LOOSE_TOLERANCE, smallest_eigenpairs
from clustering.graph.objectives import modularity, normalised_cut
from clustering.graph.partition import cut
from clustering.linalg.operator import long_order
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import Evidence, pairs_needed
from clustering.spectral.networks.bottlenecks import at_bottlenecks
from clustering.spectral.networks.division import Division
from clustering.spectral.networks.verdict import Verdict

# From this size, a cut that is to be refined anyway starts from rough eigenvectors.
ROUGH_NODES = 500
# The automatic search holds about this many eigenvector entries, but tries at least FEWEST_TRIED.
SEARCH_CELLS, FEWEST_TRIED = 4_200_000, 14
# A small world of this size starts with FEWEST_TRIED, in case only noise follows them.
STAGED_NODES = 5000
# A graph with more communities than the usual search can count is searched again for this many.
MOST_TRIED = 200
# Besides the widest eigengap, the next few are tried if they are at least this wide.
GAPS_TRIED, LEAST_GAP = 4, np.log(1.5)
# The eigenvalues' sum bounds the normalised cut. Communities come within this factor of it, and
# pieces of one cloud do not.
NEAR_BOUND = 1.5


def divide(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, pieces: Integers | None = None
) -> Division:
    size, asked, laplacian = graph.n_nodes, options.n_clusters, options.laplacian
    if isinstance(asked, str):
        return _search(graph, options, rng, pieces)
    tolerance = LOOSE_TOLERANCE if options.refines and size > ROUGH_NODES else None
    spectrum = smallest_eigenpairs(graph, asked + 1, laplacian, rng, tolerance, pieces)
    return _first_clear(Verdict(graph, spectrum, laplacian), [asked], options, rng)


def _search(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, pieces: Integers | None
) -> Division:
    """Look at more and more eigenvalues, until they say how many clusters there are."""
    size, laplacian = graph.n_nodes, options.laplacian
    most = min(max(SEARCH_CELLS // size, FEWEST_TRIED), MOST_TRIED + 1, max(size // 4, 2) + 1)
    usual = min(pairs_needed("auto", size), most)
    staged = size >= STAGED_NODES and sparse.issparse(graph.weights)
    first = FEWEST_TRIED if staged and long_order(graph.weights) is None else usual
    for pairs in sorted({first, usual, most}):
        spectrum = smallest_eigenpairs(graph, pairs, laplacian, rng, LOOSE_TOLERANCE, pieces)
        verdict = Verdict(graph, spectrum, laplacian)
        if pairs < usual and not verdict.reaches_noise():
            continue
        division = _first_clear(verdict, _counts(verdict.evidence), options, rng)
        if graph.regularisation and not division.clear:
            # In a social network, no one gap stands out.
            counts = verdict.evidence.ranking[1 : GAPS_TRIED + 1]
            others = [_first_clear(verdict, [count], options, rng) for count in counts]
            division = max([division, *others], key=lambda one: modularity(graph, one.labels))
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
    return replace(division, structured=verdict.has_structure(parts.labels))


def _counts(evidence: Evidence) -> list[int]:
    """The numbers of clusters to try, most first and ending with that of the widest eigengap.

    The widest often parts only the far groups, each of which may hold clusters that touch.
    """
    best, *others = evidence.ranking[: GAPS_TRIED + 1]
    finer = [count for count in others if count > best and evidence.scores[count] > LEAST_GAP]
    return [*sorted(finer, reverse=True), best]
