"""Other cuts to try when the plain one shows a known way of going wrong."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.affinity.graph import Graph
from clustering.arrays import Floats, Integers
from clustering.cutting.division import (
    TINY_SHARE,
    Division,
    divide,
    extended,
    subgraph,
    with_clusters,
)
from clustering.eigensolve.components import components
from clustering.eigensolve.cut import modularity, normalised_cut
from clustering.eigensolve.operator import row_sums
from clustering.eigensolve.solvers import is_long
from clustering.options.spectral import SpectralOptions
from clustering.parallel import cached_blocks, spread

# Dangling groups are peeled off in up to this many rounds, and in fewer where the rounds would
# together pass over more than PEELED_WEIGHTS.
MOST_PEELS, PEELED_WEIGHTS = 5, 2_000_000
# A group with fewer edges than this for each node is a chain or a tree, and no community.
TREE_DENSITY = 1.5
# With this many leaves, and this share, a plain cut is not worth trying first.
RAGGED_LEAVES, RAGGED_SHARE = 1000, 0.01
NEIGHBOURS = 10
# Below this many items, a node's neighbours are too large a part of the whole.
FEWEST_FOR_NEIGHBOURS = 40
# The neighbours' own cut is taken if it severs this many times less of them than the plain one.
CLEANER = 5


def guarded(
    graph: Graph, pieces: Integers, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    if options.adapts and not pieces.any() and _is_ragged(graph):
        return _regularised(graph, options, rng)
    plain = divide(graph, options, rng, pieces)
    if not options.adapts or plain.count <= plain.spectrum.n_components:
        return plain
    best = _without_dangling(graph, plain, options, rng)
    if sparse.issparse(graph.weights) or len(graph.masses) < FEWEST_FOR_NEIGHBOURS:
        return best
    return _without_floor(graph, best, options, rng)


def _is_ragged(graph: Graph) -> bool:
    """Whether it is a large small world with many leaves, as social networks are."""
    weights = graph.weights
    if not sparse.issparse(weights):
        return False
    leaves = np.count_nonzero(np.diff(weights.indptr) == 1)
    return leaves >= max(RAGGED_LEAVES, RAGGED_SHARE * len(graph.masses)) and not is_long(weights)


def _regularised(graph: Graph, options: SpectralOptions, rng: np.random.Generator) -> Division:
    """Lay a weak complete graph over it, so that no small group is cheap to cut off.

    The mean degree is the strength that Qin and Rohe (2013) advise.
    """
    teleport = float(row_sums(graph.weights).mean())
    about = graph.about | {"regularisation": teleport}
    return divide(replace(graph, teleport=teleport, about=about), options, rng)


def _without_dangling(
    graph: Graph, plain: Division, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """A few loosely attached nodes are cheap to cut off, and so they steal eigenvectors.

    They are set aside if they are no community, or if the rest then divides clearly. If there is
    no end to them, the graph is regularised instead.
    """
    suspects = _tiny_groups(plain)
    if not suspects.any():
        return plain
    kept, peeled, tiny = np.ones(len(suspects), bool), plain, suspects
    for _ in range(np.clip(PEELED_WEIGHTS // graph.weights.size, 1, MOST_PEELS)):
        kept[kept] = ~tiny
        if np.count_nonzero(kept) < max(len(kept) / 2, plain.count):
            return plain
        # What hung only from the peeled nodes goes with them.
        pieces = components(subgraph(graph, kept).weights, graph.masses[kept])
        kept[kept] = np.bincount(pieces)[pieces] >= TINY_SHARE * len(pieces) / plain.count
        if np.count_nonzero(kept) < max(len(kept) / 2, plain.count):
            return plain
        peeled = divide(subgraph(graph, kept), options, rng)
        if not (tiny := _tiny_groups(peeled)).any():
            return _better_of(plain, peeled, kept, suspects, options.n_clusters == "auto")
    regularised = _regularised(graph, options, rng)
    return max(plain, regularised, key=lambda division: modularity(graph, division.labels))


def _better_of(
    plain: Division, peeled: Division, kept: Integers, suspects: Integers, searching: bool
) -> Division:
    graph = plain.graph
    tiny = np.bincount(plain.labels, suspects) > np.bincount(plain.labels) / 2
    treelike = (subgraph(graph, suspects).weights > 0).sum() / 2 < TREE_DENSITY * suspects.sum()
    if not treelike and not (peeled.clear and peeled.count > np.count_nonzero(~tiny)):
        return plain
    peeled = extended(peeled, graph, kept)
    if searching and not treelike:
        # With no n_clusters to keep to, a small community costs the others nothing.
        own = np.where(tiny, np.cumsum(tiny) - 1, -1)[plain.labels]
        return with_clusters(peeled, own, np.count_nonzero(tiny))
    return peeled.noting(
        "dangling_nodes",
        "Loosely attached nodes would have taken a cluster, so they follow their neighbours "
        f"instead, with confidence 0: {np.count_nonzero(~kept):,}.",
    )


def _tiny_groups(division: Division) -> Integers:
    """The nodes of tiny clusters, and those on which an eigenvector is concentrated."""
    spectrum, limit = division.spectrum, TINY_SHARE / division.count
    volume = spectrum.degrees.sum()
    tiny = (np.bincount(division.labels, spectrum.degrees) < limit * volume)[division.labels]
    for vector in spectrum.vectors.T[spectrum.n_components : division.count]:
        # Spread evenly over a share p of the volume, a vector has squares of 1 / (p volume).
        peaks = np.flatnonzero(np.abs(vector) > (limit * volume) ** -0.5)
        tiny[peaks] |= np.sum((vector[peaks] * np.sqrt(spectrum.degrees[peaks])) ** 2) > 0.5
    return tiny


def _without_floor(
    graph: Graph, wide: Division, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """Where everything is fairly similar, shapes show only in each item's strongest links."""
    about = {"graph": "neighbours", "n_neighbours": NEIGHBOURS}
    local = Graph(_strongest_links(graph.weights), graph.masses, about)
    if not (severed := normalised_cut(local, wide.labels) / wide.count):
        return wide
    narrow = divide(local, options, rng)
    sound = narrow.spectrum.n_components <= narrow.count and not _tiny_groups(narrow).any()
    cleaner = CLEANER * normalised_cut(local, narrow.labels) / narrow.count < severed
    return narrow if sound and cleaner and narrow.clear else wide


def _strongest_links(weights: Floats) -> sparse.csr_array:
    """Each node's NEIGHBOURS strongest links: 1 where both ends agree, and else a half."""
    size = len(weights)

    def strongest(rows: slice) -> Integers:
        return weights[rows].argpartition(size - NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].copy()

    near = np.vstack(spread(strongest, cached_blocks(size, size))).astype(np.int32)
    values = (np.take_along_axis(weights, near, axis=1) > 0) / 2
    starts = np.arange(0, near.size + 1, NEIGHBOURS, dtype=np.int32)
    links = sparse.csr_array((values.ravel(), near.ravel(), starts), weights.shape)
    return links + links.T
