"""Generated signed networks and labelings, and slow plain costs to check the fast ones against."""

from itertools import combinations

import numpy as np
import pandas as pd

from clustering.correlation.signed_graph import gather, signed_parts


def _network(sources, targets, weights):
    """One row for each pair, and no self-loops, so that every solver reads the same graph."""
    low, high = np.minimum(sources, targets), np.maximum(sources, targets)
    kept = np.flatnonzero(~pd.Index(low.astype(np.int64) << 32 | high).duplicated() & (low < high))
    return pd.DataFrame({"source": sources[kept], "target": targets[kept], "weight": weights[kept]})


def _planted_pairs(n_edges, degree, size, inside, rng):
    n_nodes = 2 * n_edges // degree // size * size
    sources = rng.integers(n_nodes, size=n_edges)
    mates = sources // size * size + rng.integers(size, size=n_edges)
    targets = np.where(rng.random(n_edges) < inside, mates, rng.integers(n_nodes, size=n_edges))
    names = rng.permutation(n_nodes)
    return names[sources], names[targets], sources // size == targets // size


def planted(n_edges, seed, degree=20, size=25, inside=0.5, flipped=0.15):
    """Clusters of `size` nodes, with a share of the signs flipped. Exactly `n_edges` rows."""
    rng = np.random.default_rng(seed)
    sources, targets, together = _planted_pairs(
        n_edges * 5 // 4, degree * 5 // 4, size, inside, rng
    )
    signs = np.where(together ^ (rng.random(len(sources)) < flipped), 1, -1)
    return _network(sources, targets, signs)[:n_edges]


def matches(n_edges, seed):
    """Record matching: tiny clusters, and noisy integer scores."""
    rng = np.random.default_rng(seed)
    sources, targets, together = _planted_pairs(n_edges, 10, 6, 0.5, rng)
    return _network(sources, targets, rng.normal(np.where(together, 40, -40), 40).astype(int))


def factions(n_edges, seed):
    """A trust network: heavy-tailed degrees, a few unequal camps, and ratings from 1 to 10."""
    rng = np.random.default_rng(seed)
    n_nodes = n_edges // 8
    activity = np.arange(10, n_nodes + 10) ** -0.8
    sources, targets = rng.choice(n_nodes, (2, n_edges), p=activity / activity.sum())
    camps = rng.choice(4, n_nodes, p=(0.7, 0.15, 0.1, 0.05))
    friendly = (camps[sources] == camps[targets]) ^ (rng.random(n_edges) < 0.2)
    ratings = np.minimum(rng.geometric(0.5, n_edges), 10)
    return _network(sources, targets, np.where(friendly, ratings, -ratings))


def mosaic(n_edges, seed):
    """Image segmentation: a grid of pixels in square patches, with noisy boundary evidence."""
    rng = np.random.default_rng(seed)
    side = int(np.sqrt(n_edges / 2)) + 1
    pixels = np.arange(side * side).reshape(side, side)
    sources = np.concatenate([pixels[:-1].ravel(), pixels[:, :-1].ravel()])
    targets = np.concatenate([pixels[1:].ravel(), pixels[:, 1:].ravel()])
    patches = (pixels // side // 12 * side + pixels % side // 12).ravel()
    means = np.where(patches[sources] == patches[targets], 30, -30)
    return _network(sources, targets, rng.normal(means, 40).astype(int))


def noisy_labelings(n_items, n_labelings, seed, n_clusters=10, noise=0.2, empty=0.0):
    """Copies of a truth, each with its own label names, some random cells and some empty (-1)."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_clusters, size=n_items)
    votes = np.empty((n_items, n_labelings), np.int32)
    for column in votes.T:
        guesses = rng.integers(n_clusters, size=n_items)
        column[:] = rng.permutation(n_clusters)[
            np.where(rng.random(n_items) < noise, guesses, truth)
        ]
        column[rng.random(n_items) < empty] = -1
    return votes, truth


def evidence_of(network):
    sources, targets, weights = network.to_numpy().T
    return gather(max(sources.max(), targets.max()) + 1, sources, targets, *signed_parts(weights))


def network_cost(network, labels):
    """`labels` is indexed by node name."""
    weights = network["weight"].to_numpy()
    together = labels[network["source"].to_numpy()] == labels[network["target"].to_numpy()]
    return float(np.abs(weights[together != (weights > 0)]).sum())


def pair_cost(positive, negative, labels):
    pairs = combinations(range(len(labels)), 2)
    return sum((negative if labels[i] == labels[j] else positive)[i, j] for i, j in pairs)


def vote_matrices(votes, weights=None):
    """The weight for and against each pair, as shares of all the labelings' weight."""
    weights = np.ones(votes.shape[1]) if weights is None else np.asarray(weights, float)
    both = (votes[:, None] >= 0) & (votes[None] >= 0)
    same = votes[:, None] == votes[None]
    return (both & same) @ weights / weights.sum(), (both & ~same) @ weights / weights.sum()


def partitions(count):
    """Every way to cluster `count` items."""
    if count == 0:
        yield []
        return
    for labels in partitions(count - 1):
        for label in range(max(labels, default=-1) + 2):
            yield [*labels, label]
