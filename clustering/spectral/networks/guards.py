"""Other cuts to try when the plain one shows a known way of going wrong."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.arrays import Integers
from clustering.compiled import kernel
from clustering.graph.components import components
from clustering.graph.graph import Graph
from clustering.graph.objectives import modularity
from clustering.linalg.operator import long_order, row_sums
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import pairs_needed
from clustering.spectral.networks.division import (
    TINY_SHARE,
    Division,
    extended,
    subgraph,
    tiny_groups,
    with_clusters,
)
from clustering.spectral.networks.floor import without_floor
from clustering.spectral.networks.search import divide

# Dangling groups are peeled off in up to this many rounds, and in fewer where the rounds would
# together pass over more than PEELED_WEIGHTS.
MOST_PEELS, PEELED_WEIGHTS = 5, 2_000_000
# A group with fewer edges than this for each node is a chain or a tree, and no community.
TREE_DENSITY = 1.5
# With this many leaves, and this share, a plain cut is not worth trying first.
RAGGED_LEAVES, RAGGED_SHARE = 1000, 0.01
# Trees are pruned only if they are at most this share of the nodes. Stars can be communities.
MOST_PRUNED = 0.8
# Degrees are uneven when over UNEVEN_SHARE of the nodes have under LOW_DEGREE of the mean.
UNEVEN_SHARE, LOW_DEGREE = 0.1, 0.4


def guarded(
    graph: Graph, pieces: Integers, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    if not options.adapts:
        return divide(graph, options, rng, pieces)
    if not pieces.any() and _is_ragged(graph):
        return _regularised(graph, options, rng)
    plain = divide(graph, options, rng, pieces)
    peeled = _without_dangling(graph, plain, options, rng)
    best = peeled or plain
    if not peeled or (not best.clear and _is_uneven(graph, plain)):
        others = best, _regularised(graph, options, rng)
        best = max(others, key=lambda division: modularity(graph, division.labels))
    return best if sparse.issparse(graph.weights) else without_floor(graph, best, options, rng)


def _is_uneven(graph: Graph, plain: Division) -> bool:
    """Whether it is a small world whose nodes of low degree may blur the eigenvectors."""
    degrees, weights = plain.spectrum.degrees, graph.weights
    if not sparse.issparse(weights) or plain.spectrum.n_components > 1:
        return False
    low = float(np.mean(degrees < LOW_DEGREE * degrees.mean()))
    return low > UNEVEN_SHARE and long_order(weights) is None


def _is_ragged(graph: Graph) -> bool:
    """Whether it is a large small world with many leaves, as social networks are."""
    weights = graph.weights
    if not sparse.issparse(weights):
        return False
    leaves = np.count_nonzero(np.diff(weights.indptr) == 1)
    many = leaves >= max(RAGGED_LEAVES, RAGGED_SHARE * graph.n_nodes)
    return bool(many) and long_order(weights) is None


def _regularised(graph: Graph, options: SpectralOptions, rng: np.random.Generator) -> Division:
    """Lay a weak complete graph over its core, so that no small group is cheap to cut off.

    The mean degree is the strength that Qin and Rohe (2013) advise.
    """
    kept = ~_trees(graph)
    if np.count_nonzero(kept) < pairs_needed(options.n_clusters, len(kept)):
        kept[:] = True
    core = subgraph(graph, kept)
    regularisation = float(row_sums(core.weights).mean())
    about = graph.about | {"regularisation": regularisation}
    division = divide(replace(core, regularisation=regularisation, about=about), options, rng)
    return extended(division, graph, kept)


def _without_dangling(
    graph: Graph, plain: Division, options: SpectralOptions, rng: np.random.Generator
) -> Division | None:
    """A few loosely attached nodes are cheap to cut off, and so they steal eigenvectors.

    They are set aside if they are no community, or if the rest then divides clearly. None means
    that there is no end to them.
    """
    if plain.count <= plain.spectrum.n_components or not (suspects := tiny_groups(plain)).any():
        return plain
    kept, volumes = ~suspects & ~_trees(graph), plain.spectrum.degrees
    for _ in range(np.clip(PEELED_WEIGHTS // graph.weights.size, 1, MOST_PEELS)):
        if kept.any():
            # What hung only from the peeled nodes goes with them.
            pieces = components(subgraph(graph, kept).weights, graph.sample_weight[kept])
            kept[kept] = np.bincount(pieces)[pieces] >= TINY_SHARE * len(pieces) / plain.count
        if np.count_nonzero(kept) <= plain.count or volumes @ kept < volumes.sum() / 2:
            return plain
        peeled = divide(subgraph(graph, kept), options, rng)
        if not (tiny := tiny_groups(peeled)).any():
            return _better_of(plain, peeled, kept, suspects, options.n_clusters == "auto")
        kept[kept] = ~tiny
    return None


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
        return with_clusters(peeled, own, int(tiny.sum()))
    return peeled.noting(
        "dangling_nodes",
        "Loosely attached nodes would have taken a cluster, so they follow their neighbours "
        f"instead: {np.count_nonzero(~kept):,}.",
    )


def _trees(graph: Graph) -> Integers:
    """The nodes of trees that hang from a core; none, if a component is hardly more than that."""
    weights, size = graph.weights, graph.n_nodes
    if not sparse.issparse(weights):
        return np.zeros(size, bool)
    trees = _pruned(weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False))
    pieces = components(weights, graph.sample_weight)
    return trees & (np.bincount(pieces, trees) <= MOST_PRUNED * np.bincount(pieces)).all()


@kernel
def _pruned(starts: Integers, others: Integers) -> Integers:
    """The nodes that go when leaves are removed until there are none."""
    links = starts[1:] - starts[:-1]
    pruned = np.zeros(len(links), np.bool_)
    for leaf in range(len(links)):
        node = leaf
        while links[node] == 1:
            pruned[node], links[node] = True, 0
            for other in others[starts[node] : starts[node + 1]]:
                if not pruned[other]:
                    node = other
            links[node] -= 1
    return pruned
