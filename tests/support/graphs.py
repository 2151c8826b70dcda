"""Generated graphs and matrices with known answers, and plain twins of the fast code."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def undirected(sources, targets, size, weights=None):
    weights = np.ones(len(sources)) if weights is None else weights
    ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
    directed = sparse.csr_array((weights, ends), (size, size))
    return directed.maximum(directed.T).tocsr()


def planted(size, count, degree, seed, mixing=0.2, spread=0.0):
    """Equal communities that a share `mixing` of edges ignore. `spread` makes degrees unequal."""
    rng = np.random.default_rng(seed)
    odds = np.repeat(rng.lognormal(0, spread, size // count), count)
    sources, targets = rng.choice(size, (2, size * degree // 2), p=odds / odds.sum())
    inside = rng.random(len(sources)) >= mixing
    targets = np.where(inside, targets - targets % count + sources % count, targets)
    apart = sources != targets
    return undirected(sources[apart], targets[apart], size), np.arange(size) % count


def mesh(rows, columns):
    nodes = np.arange(rows * columns).reshape(rows, columns)
    sources = np.concatenate([nodes[:-1].ravel(), nodes[:, :-1].ravel()])
    targets = np.concatenate([nodes[1:].ravel(), nodes[:, 1:].ravel()])
    return undirected(sources, targets, nodes.size)


def cliques(*sizes):
    blocks = [sparse.csr_array(1 - np.eye(size)) for size in sizes]
    weights = sparse.csr_array(sparse.block_diag(blocks).toarray())
    return weights, np.repeat(np.arange(len(sizes)), sizes)


def neighbours(points, count=10):
    near = KDTree(points).query(points, count + 1)[1][:, 1:]
    return undirected(np.repeat(np.arange(len(points)), count), near.ravel(), len(points))


def blobs(size, count, dimensions, seed, separation=4.0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % count
    centres = rng.normal(0, separation, (count, dimensions))
    return centres[truth] + rng.normal(size=(size, dimensions)), truth


def gaussian(points, sigma):
    return np.exp(cdist(points, points, "sqeuclidean") / (-2 * sigma**2))


def edge_frame(weights):
    upper = sparse.triu(sparse.coo_array(weights)).tocoo()
    return pd.DataFrame({"source": upper.row, "target": upper.col, "weight": upper.data})


def plain_normalised_cut(weights, labels):
    degrees = weights.sum(axis=1)
    members = [(labels == label).astype(float) for label in np.unique(labels)]
    return sum(inside @ (weights @ (1 - inside)) / (inside @ degrees) for inside in members)


def node_order(output):
    """The order that puts an output's rows by their whole-number ids."""
    return np.argsort(np.array(output.rows["id"].to_pylist(), int))


def communities(shares, size, degree, seed, mixing=0.2, tail=None):
    """Unequal communities, with degrees that follow a power law of exponent `tail` if given."""
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.choice(len(shares), size, p=np.divide(shares, sum(shares))))
    odds = np.minimum(1 + rng.pareto(tail - 1, size), size**0.5) if tail else np.ones(size)
    ends = np.append(0, np.cumsum(odds))
    borders = ends[truth.searchsorted(np.arange(len(shares) + 1))]
    sources = ends.searchsorted(rng.uniform(0, ends[-1], size * degree // 2)) - 1
    inside, own = rng.random(len(sources)) >= mixing, truth[sources]
    marks = rng.uniform(inside * borders[own], np.where(inside, borders[own + 1], ends[-1]))
    targets, names = ends.searchsorted(marks) - 1, rng.permutation(size)
    apart = sources != targets
    return undirected(names[sources[apart]], names[targets[apart]], size), truth[names.argsort()]


def beside(*parts):
    return sparse.block_diag(list(map(sparse.csr_array, parts)), "csr")


def with_chains(weights, lengths, seed=0):
    size = weights.shape[0]
    sources = np.arange(size, size + sum(lengths))
    targets = sources - 1
    targets[np.cumsum([0, *lengths[:-1]])] = np.random.default_rng(seed).choice(size, len(lengths))
    whole = beside(weights, sparse.csr_array((len(sources),) * 2))
    return whole + undirected(sources, targets, whole.shape[0])
