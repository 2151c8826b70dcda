"""Further candidates, for a graph on which the plain cut goes wrong in a known way."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers, Mask
from clustering.compiled import kernel
from clustering.graph.graph import Graph, normalised_cut
from clustering.linalg.operator import long_order, row_sums
from clustering.options.spectral import SpectralOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.spectral.evidence import eigenpairs_needed
from clustering.spectral.networks.cuts import GraphCandidate, by_modularity, spectral_cuts
from clustering.spectral.selection import select

# A group is tiny below this share of what an even split would give it.
TINY_SHARE = 0.2
# Dangling groups are peeled off in up to this many rounds, and in fewer where the rounds would
# together pass over more than PEELED_WEIGHTS.
MOST_PEELS, PEELED_WEIGHTS = 5, 2_000_000
# A group with fewer edges than this for each node is a chain or a tree, and no community.
TREE_DENSITY = 1.5
# With this many leaves, and this share, a plain cut is not worth trying first.
MANY_LEAVES, LEAF_SHARE = 1000, 0.01
# Trees are pruned only if they are at most this share of the nodes. Stars can be communities.
MOST_PRUNED = 0.8
# Degrees are uneven when over UNEVEN_SHARE of the nodes have under LOW_DEGREE of the mean.
UNEVEN_SHARE, LOW_DEGREE = 0.1, 0.4
# A dense graph is also cut by each node's strongest links, unless it has so few nodes that those
# are a large part of the whole.
STRONGEST_LINKS, FEWEST_SPARSIFIED = 10, 40


def adapted_cuts(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    if not options.adapts:
        return spectral_cuts(graph, options, rng)
    if graph.n_components == 1 and _is_leaf_heavy(graph):
        return _regularised(graph, options, rng)
    plain = select(spectral_cuts(graph, options, rng))
    candidates = [first := _without_dangling(graph, plain, options, rng)]
    if first.scores.spurious or (not first.scores.separated and _is_uneven(graph, plain)):
        candidates += _regularised(graph, options, rng)
    is_settled = first.scores.separated and options.n_clusters != "auto"
    if not (is_settled or sparse.issparse(graph.weights) or graph.n_nodes < FEWEST_SPARSIFIED):
        return _with_sparsified(graph, by_modularity(graph, candidates), options, rng)
    return by_modularity(graph, candidates) if len(candidates) > 1 else candidates


def _with_sparsified(
    graph: Graph, dense: list[GraphCandidate], options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """Where everything is fairly similar, shapes show only in each node's strongest links."""
    summary = {"graph": "neighbours", "n_neighbours": STRONGEST_LINKS}
    local = Graph(_strongest_links(graph.weights), graph.sample_weight, summary, is_sparsified=True)
    own = select(spectral_cuts(local, options, rng))
    spurious = local.n_components > own.n_clusters or _tiny_groups(own).any()
    rivals = [*dense, own.scored(spurious=spurious, fit=-np.inf)]
    return [one.scored(cut=normalised_cut(local, one.labels)) for one in rivals]


def _strongest_links(weights: Floats) -> sparse.csr_array:
    """Each node's strongest links: 1 where both ends agree, and else a half."""
    size = len(weights)

    def strongest(rows: slice) -> Integers:
        order = weights[rows].argpartition(size - STRONGEST_LINKS, axis=1)
        return order[:, -STRONGEST_LINKS:].astype(np.int32)

    near = np.vstack(parallel_map(strongest, cached_blocks(size, size)))
    values = (np.take_along_axis(weights, near, axis=1) > 0) / 2
    starts = np.arange(0, near.size + 1, STRONGEST_LINKS, dtype=np.int32)
    links = sparse.csr_array((values.ravel(), near.ravel(), starts), weights.shape)
    return links + links.T


def _is_uneven(graph: Graph, plain: GraphCandidate) -> bool:
    """Whether it is a small world whose nodes of low degree may blur the eigenvectors."""
    degrees, weights = plain.partition.spectrum.degrees, graph.weights
    if not sparse.issparse(weights) or graph.n_components > 1:
        return False
    low = float(np.mean(degrees < LOW_DEGREE * degrees.mean()))
    return low > UNEVEN_SHARE and long_order(weights) is None


def _is_leaf_heavy(graph: Graph) -> bool:
    """Whether it is a large small world with many leaves, as social networks are."""
    weights = graph.weights
    if not sparse.issparse(weights):
        return False
    leaves = np.count_nonzero(np.diff(weights.indptr) == 1)
    many = leaves >= max(MANY_LEAVES, LEAF_SHARE * graph.n_nodes)
    return bool(many) and long_order(weights) is None


def _regularised(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """Lay a weak complete graph over its core, so that no small group is cheap to cut off.

    The mean degree is the strength that Qin and Rohe (2013) advise.
    """
    kept = ~_trees(graph)
    if np.count_nonzero(kept) < eigenpairs_needed(options.n_clusters, len(kept)):
        kept[:] = True
    core = graph.subgraph(kept)
    strength = float(row_sums(core.weights).mean())
    summary = graph.summary | {"regularisation": strength}
    core = replace(core, regularisation=strength, summary=summary)
    return [one.extended(graph, kept) for one in spectral_cuts(core, options, rng)]


def _without_dangling(
    graph: Graph, plain: GraphCandidate, options: SpectralOptions, rng: np.random.Generator
) -> GraphCandidate:
    """A few loosely attached nodes are cheap to cut off, and so they take eigenvectors.

    They are set aside if they are no community, or if the rest is then separated. If there is no
    end to them, the plain cut is spurious.
    """
    spectrum, n_clusters = plain.partition.spectrum, plain.n_clusters
    if n_clusters <= graph.n_components or not (suspects := _tiny_groups(plain)).any():
        return plain
    kept, volumes = ~suspects & ~_trees(graph), spectrum.degrees
    for _ in range(np.clip(PEELED_WEIGHTS // graph.weights.size, 1, MOST_PEELS)):
        if kept.any():
            # What hung only from the peeled nodes goes with them.
            parts = graph.subgraph(kept).components
            kept[kept] = np.bincount(parts)[parts] >= TINY_SHARE * len(parts) / n_clusters
        if np.count_nonzero(kept) <= n_clusters or volumes @ kept < volumes.sum() / 2:
            return plain
        peeled = select(spectral_cuts(graph.subgraph(kept), options, rng))
        if not (more := _tiny_groups(peeled)).any():
            break
        kept[kept] = ~more
    else:
        return plain.scored(spurious=True)
    tiny = np.bincount(plain.labels, suspects) > np.bincount(plain.labels) / 2
    treelike = (graph.subgraph(suspects).weights > 0).sum() / 2 < TREE_DENSITY * suspects.sum()
    if not treelike and not (peeled.scores.separated and peeled.n_clusters > np.sum(~tiny)):
        return plain
    peeled = peeled.extended(graph, kept)
    if options.n_clusters == "auto" and not treelike:
        # With no n_clusters to keep to, a small community costs the others nothing.
        own = np.where(tiny, np.cumsum(tiny) - 1, -1)[plain.labels]
        return peeled.with_clusters(own, int(tiny.sum()))
    return peeled.warned(
        "dangling_nodes",
        "Loosely attached nodes would have taken a cluster, so they follow their neighbours "
        f"instead: {np.count_nonzero(~kept):,}.",
    )


def _tiny_groups(candidate: GraphCandidate) -> Mask:
    """The nodes of tiny clusters, and those on which an eigenvector is concentrated."""
    spectrum, limit = candidate.partition.spectrum, TINY_SHARE / candidate.n_clusters
    volume = spectrum.degrees.sum()
    tiny = (np.bincount(candidate.labels, spectrum.degrees) < limit * volume)[candidate.labels]
    for vector in spectrum.vectors.T[spectrum.graph.n_components : candidate.n_clusters]:
        # Spread evenly over a share p of the volume, a vector has squares of 1 / (p volume).
        peaks = np.flatnonzero(np.abs(vector) > (limit * volume) ** -0.5)
        tiny[peaks] |= np.sum((vector[peaks] * np.sqrt(spectrum.degrees[peaks])) ** 2) > 0.5
    return tiny


def _trees(graph: Graph) -> Mask:
    """The nodes of trees that hang from a core; none, if a component is hardly more than that."""
    weights, size = graph.weights, graph.n_nodes
    if not sparse.issparse(weights):
        return np.zeros(size, bool)
    trees = _pruned(weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False))
    parts = graph.components
    return trees & (np.bincount(parts, trees) <= MOST_PRUNED * np.bincount(parts)).all()


@kernel
def _pruned(starts: Integers, others: Integers) -> Mask:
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
