"""Where everything is fairly similar, shapes show only in each item's strongest links."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers
from clustering.graph.graph import Graph
from clustering.graph.objectives import normalised_cut
from clustering.options.spectral import SpectralOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.spectral.networks.division import Division, tiny_groups
from clustering.spectral.networks.search import divide

NEIGHBOURS = 10
# Below this many items, a node's neighbours are too large a part of the whole.
FEWEST_ITEMS = 40
# The neighbours' own cut is taken if it severs this many times less of them than the plain one.
CLEANER = 5


def without_floor(
    graph: Graph, wide: Division, options: SpectralOptions, rng: np.random.Generator
) -> Division:
    """`wide`, which divides a dense graph, or else the division of its strongest links."""
    if graph.n_nodes < FEWEST_ITEMS or (wide.clear and options.n_clusters != "auto"):
        return wide
    about = {"graph": "neighbours", "n_neighbours": NEIGHBOURS}
    local = Graph(_strongest_links(graph.weights), graph.sample_weight, about)
    narrow = divide(local, options, rng)
    if narrow.spectrum.n_components > narrow.count or tiny_groups(narrow).any():
        return wide
    severed, own = (normalised_cut(local, one.labels) / one.count for one in (wide, narrow))
    if CLEANER * own < severed and (narrow.clear or not wide.clear):
        return narrow
    if narrow.clear and narrow.count != wide.count:
        return narrow if narrow.count > wide.count or not wide.clear else wide
    if wide.clear or not (narrow.clear or narrow.structured is False):
        return wide
    return replace(wide, clear=narrow.clear, structured=narrow.structured)


def _strongest_links(weights: Floats) -> sparse.csr_array:
    """Each node's NEIGHBOURS strongest links: 1 where both ends agree, and else a half."""
    size = len(weights)

    def strongest(rows: slice) -> Integers:
        return weights[rows].argpartition(size - NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].copy()

    near = np.vstack(parallel_map(strongest, cached_blocks(size, size))).astype(np.int32)
    values = (np.take_along_axis(weights, near, axis=1) > 0) / 2
    starts = np.arange(0, near.size + 1, NEIGHBOURS, dtype=np.int32)
    links = sparse.csr_array((values.ravel(), near.ravel(), starts), weights.shape)
    return links + links.T
