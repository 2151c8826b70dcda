"""Generated inputs on which the default's rules are tried. Each draws (data, truth) from a seed.

A table is a DataFrame and a graph a matrix of similarities. The truth is None where there are no
clusters, and -1 for an item that is not scored.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from examples.make_customers import customers
from tests.support import gallery, graphs, hard

random = np.random.default_rng
# What a design with no clusters is told, when it is told a number.
NULL_CLUSTERS = 3
MISCOUNT = 0.05


def score(truth, result):
    """ARI, less a little for the wrong number of clusters, and 0 for a false `no_structure`.

    Where there are no clusters, 1 for that warning.
    """
    warned = any(warning.code == "no_structure" for warning in result.warnings)
    if truth is None or warned:
        return float(truth is None and warned)
    miscounted = len(set(np.asarray(result.labels)[np.asarray(truth) >= 0])) != n_clusters(truth)
    truth, labels = (np.asarray(part)[np.asarray(truth) >= 0] for part in (truth, result.labels))
    whole = adjusted_rand_score(truth, labels) - MISCOUNT * miscounted
    # ARI barely sees a tiny cluster, so one is also scored by itself.
    tiny = truth == np.bincount(truth).argmin()
    if tiny.mean() > 0.005:
        return whole
    return min(whole, adjusted_rand_score(tiny, labels == np.bincount(labels[tiny]).argmax()))


def n_clusters(truth):
    return NULL_CLUSTERS if truth is None else int(max(truth)) + 1


def _table(points, truth=None):
    return pd.DataFrame(points).rename(columns="c{}".format), truth


def _far_copies(seed, count, width, separation):
    """Two groups far apart, each of `count` clusters that touch."""
    frame, truth = gallery.blobs(1600, seed, count, width, separation)
    side = np.arange(1600) % 2
    return frame + 2 * np.ptp(frame.to_numpy()) * side[:, None], truth + count * side


def _one_set_apart(seed):
    frame, truth = gallery.blobs(1800, seed, 10, 16, 4)
    return frame + 1.2 * (truth == 0)[:, None], truth


def _boxes(seed):
    rng = random(seed)
    truth = rng.integers(2, size=900)
    return _table(np.column_stack([rng.random(900) + 2 * truth, 1.5 * rng.random(900)]), truth)


def _with_stray_rows(drawn, n_stray, seed):
    """A few rows move close together, to a little beyond all the others."""
    frame, truth = drawn
    corner = (frame.max() + frame.std()).to_numpy()
    noise = random(seed + 1).normal(0, 0.1, (n_stray, frame.shape[1])) * frame.std().to_numpy()
    frame.iloc[:n_stray], truth[:n_stray] = corner + noise, -1
    return frame, truth


def _with_noise_levels(drawn, seed):
    frame, truth = drawn
    return frame.assign(noise=random(seed + 1).choice(list("abc"), len(frame))), truth


def _with_related_flags(seed):
    """Two flags that agree with each other, and say nothing of the clusters."""
    frame, truth = gallery.blobs(900, seed, count=3, width=8, separation=5)
    rng = random(seed + 1)
    flag = rng.random(900) < 0.5
    return frame.assign(a=flag, b=flag ^ (rng.random(900) < 0.3)), truth


def _example(seed):
    segments, rows = zip(*customers(), strict=True)
    return pd.DataFrame(rows).astype(str), pd.factorize(np.array(segments))[0]


TABLES = {
    "the example": _example,
    "mixed": lambda seed: gallery.mixed(1000, seed),
    "mixed, by landmarks": lambda seed: gallery.mixed(30_000, seed),
    "categories": lambda seed: gallery.categories(800, seed),
    "blobs": lambda seed: gallery.blobs(900, seed, count=5, width=6),
    "blobs on a line": lambda seed: gallery.blobs(400, seed, count=3, width=1),
    "blobs, by landmarks": lambda seed: gallery.blobs(6500, seed, width=2),
    "blobs that touch": lambda seed: gallery.blobs(1200, seed, 6, 2, 4),
    "blobs of unequal size": lambda seed: gallery.blobs(1500, seed, 5, 5, 6, (20, 10, 3, 1, 1)),
    "blobs and stray rows": lambda seed: _with_stray_rows(
        gallery.blobs(300, seed, 2, 2, 4), 3, seed
    ),
    "blobs and related flags": _with_related_flags,
    "thirty blobs": lambda seed: gallery.blobs(2000, seed, 30, 20, 6),
    "fifteen blobs in a plane": lambda seed: gallery.blobs(5000, seed, 15, 2, 3.5),
    "ten blobs in 16 columns": _one_set_apart,
    "fifteen rows": lambda seed: gallery.blobs(15, seed, 2, 2, 10),
    "far groups of two": lambda seed: _far_copies(seed, 2, 3, 4),
    "far groups of four": lambda seed: _far_copies(seed, 4, 12, 4.5),
    "a tiny cluster": lambda seed: hard.tiny_cluster(40_000, seed),
    "a tiny blob": lambda seed: gallery.blobs(40_000, seed, 5, 2, 12, (40, 30, 20, 9.9, 0.1)),
    "unlike spreads": hard.unlike_spreads,
    "money": hard.money,
    "a random flag": hard.random_flag,
    "skewed": lambda seed: hard.skewed(3000, seed),
    "outliers": lambda seed: hard.outliers(3000, seed),
    "noise columns": lambda seed: hard.noise_columns(3000, seed),
    "duplicates": lambda seed: hard.duplicates(60_000, seed),
    "boxes": _boxes,
    "rings": lambda seed: gallery.rings(100, seed),
    "moons": lambda seed: gallery.moons(500, seed, noise=0.05),
    "moons that touch": lambda seed: gallery.moons(800, seed, noise=0.1),
    "moons and stray rows": lambda seed: _with_stray_rows(gallery.moons(800, seed), 4, seed),
    "moons and noise levels": lambda seed: _with_noise_levels(gallery.moons(600, seed), seed),
    "moons with bands": gallery.banded_moons,
    "spirals": lambda seed: gallery.spirals(4000, seed, turns=1.5, noise=0.01),
    "spirals, by landmarks": lambda seed: gallery.spirals(40_000, seed),
    "one Gaussian": lambda seed: _table(random(seed).normal(size=(800, 4))),
    "a slanted Gaussian": lambda seed: _table(
        random(seed).normal(size=(200, 30)) @ random(seed + 1).random((30, 30))
    ),
    "a wide Gaussian": lambda seed: _table(random(seed).normal(size=(100, 200))),
    "a box": lambda seed: _table(random(seed).random((100, 2))),
    "a line": lambda seed: _table(random(seed).random((500, 1))),
    "independent categories": lambda seed: _table(random(seed).choice(list("abc"), (800, 6))),
    "unrelated columns": lambda seed: _with_noise_levels(
        _table(random(seed).normal(size=(800, 2))), seed
    ),
}


def _with_chains(drawn, lengths, seed):
    weights, truth = drawn
    return graphs.with_chains(weights, lengths, seed), [*truth, *[-1] * sum(lengths)]


def _with_small_cliques(seed):
    """Forty of them, each hanging from the graph by one edge."""
    core, truth = graphs.planted(1500, 3, 16, seed)
    weights, firsts = graphs.beside(core, graphs.cliques(*[8] * 40)[0]), 1500 + 8 * np.arange(40)
    return weights + graphs.undirected(np.arange(40), firsts, 1820), [*truth, *[-1] * 320]


def _with_trees(seed):
    core, truth = graphs.communities((3, 2, 1, 1), 1200, 14, seed, tail=2.5)
    rng, twigs = random(seed), np.arange(1200, 2700)
    parents = np.where(rng.random(1500) < 0.7, twigs - 1, rng.integers(twigs))
    weights = graphs.beside(core, sparse.csr_array((1500, 1500)))
    truth = list(truth)
    for parent in parents:
        truth.append(truth[parent])
    return weights + graphs.undirected(twigs, parents, 2700), truth


def _touching_beside_far(seed):
    truth = np.arange(600) % 4
    centres = np.array([[0, 0], [6, 0], [3, 5], [40, 0]])
    return centres[truth] + random(seed).normal(size=(600, 2)), truth


def _noisy_blocks(seed):
    truth, noise = np.arange(300) % 3, random(seed).random((300, 300))
    return noise + noise.T + 0.25 * (truth[:, None] == truth), truth


def _linked(link, drawn, *arguments):
    return link(np.asarray(drawn[0]), *arguments), drawn[1]


def _normal(seed, *shape):
    return random(seed).normal(size=shape), None


GRAPHS = {
    "planted": lambda seed: graphs.planted(1800, 12, 20, seed, 0.2),
    "planted faintly": lambda seed: graphs.planted(1800, 4, 20, seed, 0.6),
    "sixty communities": lambda seed: graphs.communities((1,) * 60, 2400, 16, seed, 0.15),
    "unequal communities": lambda seed: graphs.communities((20, 5, 2, 1), 2400, 16, seed, 0.15),
    "uneven degrees": lambda seed: graphs.communities(
        (12, 8, 6, 4, 3, 2, 2, 1, 1, 1), 1000, 24, seed, 0.45, 2.1
    ),
    "hubs": lambda seed: graphs.communities((5, 3, 2, 1, 1), 3000, 8, seed, 0.3, 2.4),
    "many leaves": lambda seed: graphs.communities((4, 3, 2, 1), 12_000, 5, seed, tail=2.3),
    "a chain": lambda seed: _with_chains(graphs.planted(900, 3, 16, seed), [12], seed),
    "many chains": lambda seed: _with_chains(graphs.planted(900, 3, 16, seed), [6] * 60, seed),
    "many small cliques": _with_small_cliques,
    "trees": _with_trees,
    "noisy blocks": _noisy_blocks,
    "neighbours of blobs": lambda seed: _linked(graphs.neighbours, _touching_beside_far(seed)),
    "neighbours of moons": lambda seed: _linked(
        graphs.neighbours, make_moons(1500, noise=0.08, random_state=seed)
    ),
    "neighbours of blobs that touch": lambda seed: _linked(
        graphs.neighbours, gallery.blobs(1000, seed, 5, 5, 4)
    ),
    "neighbours in an ellipse": lambda seed: (
        graphs.neighbours(random(seed).normal(size=(600, 2)) * [5, 1]),
        None,
    ),
    "a kernel of blobs": lambda seed: _linked(graphs.gaussian, _touching_beside_far(seed), 3),
    "a kernel of rings": lambda seed: _linked(graphs.gaussian, gallery.rings(100, seed), 3),
    "a random graph": lambda seed: (graphs.planted(1000, 1, 12, seed)[0], None),
    "a random graph with hubs": lambda seed: (
        graphs.communities([1], 2000, 8, seed, tail=2.3)[0],
        None,
    ),
    "a complete graph": lambda seed: (1 - np.eye(100 + seed % 10), None),
    "a mesh": lambda seed: (graphs.mesh(30, 30 + seed % 10), None),
    "a path": lambda seed: (graphs.mesh(1, 200 + seed % 10), None),
    "neighbours in a strip": lambda seed: (
        graphs.neighbours(random(seed).random((1000, 2)) * [6, 1]),
        None,
    ),
    "neighbours in a cloud": lambda seed: _linked(graphs.neighbours, _normal(seed, 1000, 10)),
    "neighbours in 30 dimensions": lambda seed: _linked(graphs.neighbours, _normal(seed, 3000, 30)),
    "a kernel of a line": lambda seed: _linked(graphs.gaussian, _normal(seed, 400, 1), 1),
    "a kernel of a cloud": lambda seed: _linked(graphs.gaussian, _normal(seed, 400, 10), 3),
}
