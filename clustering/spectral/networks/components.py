"""The rules for a graph in several components.

A tiny component has a null vector like any other, and would take a cluster from the real ones.
So the major components are cut by themselves, and the minor ones are placed afterwards.
"""

from dataclasses import replace

import numpy as np

from clustering.graph.graph import Graph
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import most_clusters
from clustering.spectral.networks.adapt import TINY_SHARE, adapted_cuts
from clustering.spectral.networks.cuts import GraphCandidate, spectral_cuts
from clustering.spectral.selection import select

# With no n_clusters, a minor component of this many nodes is a cluster.
SMALLEST_FOUND = 5


def propose(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    components, asked = graph.components, options.n_clusters
    sizes = np.bincount(components)
    if len(sizes) == 1:
        return adapted_cuts(graph, options, rng)
    even = graph.n_nodes / (asked if isinstance(asked, int) else most_clusters(graph.n_nodes))
    majors = max(1, int(np.sum(sizes >= max(2, TINY_SHARE * min(sizes[0], even)))))
    kept = components < majors
    main = graph if kept.all() else graph.subgraph(kept)
    if isinstance(asked, int):
        best = select(_at_most(asked, main, len(sizes) - majors, options, rng))
        extra = asked - best.n_clusters
        # The minor components take the spare clusters in turn, and the rest share the last.
        own = np.minimum(components - majors, extra - 1)
    else:
        best = select(_at_any(main, options, rng))
        extra = int(np.sum(sizes[majors:] >= SMALLEST_FOUND))
        own = np.where(components - majors < extra, components - majors, -1)
    if not kept.all():
        best = best.extended(graph, kept).with_clusters(own, extra)
    rules = []
    if isinstance(asked, int) and (majors > asked or 0 < extra < len(sizes) - majors):
        rules.append(" There are too few clusters to part them all, so the smallest share one.")
    if strays := np.count_nonzero(~kept & (own < 0)):
        rules.append(
            f" Nodes in tiny components joined the largest cluster, with confidence 0: {strays:,}."
        )
    message = f"The graph has {len(sizes):,} components, the largest of {sizes[0]:,} nodes."
    return [best.warned("disconnected_graph", message + "".join(rules))]


def _at_most(
    asked: int, main: Graph, minors: int, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """The major components cut into `asked` clusters, and into fewer if those are not separated.

    Fewer leave a cluster for each of the `minors` components, or else one for them all.
    """
    majors = main.n_components
    sizes = [asked, asked - minors] + ([asked - 1] if asked > 2 and minors else [])
    possible = [k for k in dict.fromkeys(sizes) if min(majors, asked) <= k <= main.n_nodes]
    most, *fewer = possible or [max(majors, asked - minors)]

    def at(k: int) -> GraphCandidate:
        return select(adapted_cuts(main, replace(options, n_clusters=k), rng))

    if (whole := at(most)).scores.separated:
        return [whole]
    eigengaps = whole.evidence.scores | {majors: np.inf}
    wider = [k for k in fewer if eigengaps.get(k, 0) > eigengaps.get(most, 0)]
    return [whole, *(at(k).scored(fit=-np.inf) for k in wider)]


def _at_any(
    main: Graph, options: SpectralOptions, rng: np.random.Generator
) -> list[GraphCandidate]:
    """No cluster spans two components, so they are the clusters unless finer ones are separated."""
    majors, most = main.n_components, most_clusters(main.n_nodes)
    if majors < most and main.n_nodes > 1:
        best = select(adapted_cuts(main, options, rng))
        if best.n_clusters >= majors and (best.scores.separated or majors == 1):
            return [best]
    [plain] = spectral_cuts(main, replace(options, n_clusters=min(majors, most)), rng)
    plain = replace(plain, labels=main.components, n_clusters=majors)
    return [plain.scored(separated=main.n_nodes > 1)]
