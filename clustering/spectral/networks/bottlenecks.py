"""Finds the narrow places that k-means misses in a long graph.

Where thin shapes touch, an eigenvector runs smoothly through the contact, and k-means cuts it half
way along. Many small pieces, merged by their links, part at the contact itself.
"""

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Integers
from clustering.graph.graph import Graph
from clustering.graph.laplacian import LOOSE_TOLERANCE, Spectrum, smallest_eigenpairs
from clustering.graph.objectives import normalised_cut
from clustering.linalg.assignment import Assignment
from clustering.linalg.kmeans import kmeans

PIECES_PER_CLUSTER, NODES_PER_PIECE = 12, 8
# With more clusters, the embedding has enough dimensions to show a contact by itself.
MOST_CLUSTERS = 6
# The two sides of a contact differ only in later eigenvectors.
EXTRA_VECTORS = 5
SAMPLED_NODES = 3000
# Up to MOST_TRIES sets of pieces are tried, as long as they pass over no more nodes than this.
MOST_TRIES, TRIED_NODES = 3, 60_000
# A graph is long if its eigenvalues are below this even after the last cluster's.
LONG_EIGENVALUE = 0.03
# Chance alone lowers the cut of an even mesh by less than this factor.
NARROWER = 1.5


def at_bottlenecks(
    graph: Graph, spectrum: Spectrum, labels: Integers, rng: np.random.Generator
) -> Integers | None:
    """As many clusters as `labels` has, if some have a far lower normalised cut."""
    size, count = len(labels), int(labels.max()) + 1
    many = min(PIECES_PER_CLUSTER * count, size // NODES_PER_PIECE)
    is_long = count < len(spectrum.eigenvalues) and spectrum.eigenvalues[count] < LONG_EIGENVALUE
    if not (sparse.issparse(graph.weights) and is_long and 1 < count <= min(MOST_CLUSTERS, many)):
        return None
    if len(spectrum.eigenvalues) < count + EXTRA_VECTORS:
        pairs, pieces = count + EXTRA_VECTORS, spectrum.components
        spectrum = smallest_eigenpairs(graph, pairs, "symmetric", rng, LOOSE_TOLERANCE, pieces)
    points = spectrum.vectors[:, 1 : count + EXTRA_VECTORS] * np.sqrt(spectrum.degrees.sum())
    bar, best = normalised_cut(graph, labels) / NARROWER, None
    for _ in range(np.clip(TRIED_NODES // size, 1, MOST_TRIES)):
        pieces = _pieces(points, many, rng)
        members = sparse.csr_array((np.ones(size), pieces, np.arange(size + 1)))
        links = (members.T @ (graph.weights @ members)).toarray()
        groups = _merged(links, count)
        cut = normalised_cut(Graph(links, np.ones(len(links))), groups)
        if cut < bar and len(links) >= count:
            bar, best = cut, groups[pieces]
    return best


def _pieces(points: Floats, count: int, rng: np.random.Generator) -> Integers:
    sample = points[rng.permutation(len(points))[:SAMPLED_NODES]]
    centres = kmeans(sample, np.ones(len(sample)), count, rng, starts=1)
    nearest = Assignment(centres, np.arange(count)).label(points)[0]
    return (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]


def _merged(links: Floats, count: int) -> Integers:
    """Join the two groups that give each other most of their weight, until `count` are left."""
    groups = np.arange(len(links))
    while len(links) > count:
        shares = links / np.maximum(links.sum(axis=1), 1e-300)
        pulls = shares + shares.T - 3 * np.eye(len(links))
        first, second = sorted(np.unravel_index(pulls.argmax(), pulls.shape))
        joining = np.delete(np.eye(len(links)), second, axis=1)
        joining[second, first] = 1
        links, groups = joining.T @ links @ joining, joining.argmax(axis=1)[groups]
    return groups
