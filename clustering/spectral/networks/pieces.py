"""The rules for a graph in several components.

A tiny component has a null vector like any other, and would take a cluster from the real ones.
So the major components are cut by themselves, and the minor ones are placed afterwards.
"""

from dataclasses import replace

import numpy as np

from clustering.arrays import Integers
from clustering.graph.graph import Graph
from clustering.options.spectral import SpectralOptions
from clustering.spectral.evidence import most_clusters
from clustering.spectral.networks.division import (
    TINY_SHARE,
    Division,
    extended,
    subgraph,
    with_clusters,
)
from clustering.spectral.networks.guards import guarded
from clustering.spectral.networks.search import divide

# With no n_clusters, a minor component of this many nodes is a cluster.
SMALLEST_FOUND = 5


def divide_pieces(
    graph: Graph, pieces: Integers, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """`pieces` numbers each node's component, largest first."""
    sizes, asked = np.bincount(pieces), options.n_clusters
    if len(sizes) == 1:
        return guarded(graph, pieces, options, rng)
    even = len(pieces) / (asked if isinstance(asked, int) else most_clusters(len(pieces)))
    majors = max(1, int(np.sum(sizes >= max(2, TINY_SHARE * min(sizes[0], even)))))
    kept = pieces < majors
    main = graph if kept.all() else subgraph(graph, kept)
    if isinstance(asked, int):
        division = _divide_majors(main, pieces[kept], len(sizes) - majors, asked, options, rng)
        extra = asked - division.count
        # The minor components take the spare clusters in turn, and the rest share the last.
        own = np.minimum(pieces - majors, extra - 1)
    else:
        division = _search_majors(main, pieces[kept], options, rng)
        extra = int(np.sum(sizes[majors:] >= SMALLEST_FOUND))
        own = np.where(pieces - majors < extra, pieces - majors, -1)
    if not kept.all():
        division = with_clusters(extended(division, graph, kept), own, extra)
    rules = []
    if isinstance(asked, int) and (majors > asked or 0 < extra < len(sizes) - majors):
        rules.append(" There are too few clusters to part them all, so the smallest share one.")
    if strays := np.count_nonzero(~kept & (own < 0)):
        rules.append(
            f" Nodes in tiny components joined the largest cluster, with confidence 0: {strays:,}."
        )
    message = f"The graph has {len(sizes):,} components, the largest of {sizes[0]:,} nodes."
    return division.noting("disconnected_graph", message + "".join(rules))


def _divide_majors(
    main: Graph,
    pieces: Integers,
    minors: int,
    asked: int,
    options: SpectralOptions,
    rng: np.random.Generator,
) -> Division:
    """Give the major components every cluster, unless fewer suit them clearly better.

    Fewer means one for each minor component, or else one for all those together.
    """
    majors = int(pieces.max()) + 1
    counts = [asked, asked - minors] + ([asked - 1] if asked > 2 and minors else [])
    possible = [
        count
        for count in dict.fromkeys(counts)
        if min(majors, asked) <= count <= len(main.sample_weight)
    ]
    most, *fewer = possible or [max(majors, asked - minors)]
    division = guarded(main, pieces, replace(options, n_clusters=most), rng)
    gaps = division.evidence.scores | {majors: np.inf}
    for count in [] if division.clear else fewer:
        if gaps.get(count, 0) > gaps.get(most, 0):
            other = guarded(main, pieces, replace(options, n_clusters=count), rng)
            if other.clear:
                return other
    return division


def _search_majors(
    main: Graph, pieces: Integers, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """Find the number of clusters. No cluster spans two components."""
    majors = int(pieces.max()) + 1
    if majors < most_clusters(len(pieces)) and len(pieces) > 1:
        division = guarded(main, pieces, options, rng)
        if division.count >= majors and (division.clear or majors == 1):
            return division
    count = min(majors, most_clusters(len(pieces)))
    division = divide(main, replace(options, n_clusters=count), rng)
    clear = len(pieces) > 1
    return replace(division, labels=pieces, count=majors, clear=clear, structured=clear)
