"""Where items go on the map: how dissimilar they are, whatever the input, and their places."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from clustering.arrays import Floats, Integers
from clustering.data.dataset import Edges, Labelings, Matrix, Table
from clustering.explanation.profile import MEDIAN
from clustering.linalg.euclidean import squared_euclidean
from clustering.linalg.scaling import classical_scaling, from_kernel
from worker.report.subject import Subject

MAPPED_COLUMNS = 30
# A column that sets no cluster apart counts this much, and a perfect one 1 more.
BASE_WEIGHT = 0.2
# The embedding keeps clusters of any shape apart, and the input spreads each one out.
EMBEDDING_WEIGHT = 0.3
PERPLEXITY, LEAST_PERPLEXITY = 45, 5
# The Barnes-Hut angle. A finer one takes longer and keeps neighbours no better.
ANGLE = 1.0


def squared_dissimilarity(subject: Subject, rows: Integers) -> Floats:
    """Squared distances among `rows`, in no particular unit."""
    if "matrix" in subject.arrays:
        matrix = subject.arrays["matrix"][np.ix_(rows, rows)]
        return _squared_matrix(matrix, subject.result["output"])
    if "embedding" not in subject.arrays:
        return _in_input(subject, rows)
    embedded = _scaled(squared_distances(subject.arrays["embedding"][rows]))
    if subject.is_graph and not follows_edges(subject, rows):
        return embedded
    return EMBEDDING_WEIGHT * embedded + _scaled(_in_input(subject, rows))


def follows_edges(subject: Subject, rows: Integers) -> bool:
    """A sample of a large graph keeps few of its edges, while its embedding knows them all."""
    if not subject.is_graph or "matrix" in subject.arrays:
        return False
    return len(rows) == subject.count or "embedding" not in subject.arrays


def _in_input(subject: Subject, rows: Integers) -> Floats:
    match subject.dataset:
        case Table():
            return squared_distances(_cells(subject, rows))
        case Labelings():
            return squared_distances(np.hstack(list(map(_indicators, subject.votes(rows)[1]))))
        case Edges() | Matrix(kind="edges"):
            return _hops(subject.pairwise(rows), subject.labels_of(rows)) ** 2
        case Matrix(kind="distances"):
            return _squared_matrix(subject.pairwise(rows), "distances")
        case _:
            # Alike items have alike rows of similarities.
            return squared_distances(subject.pairwise(rows))


def _scaled(squared: Floats) -> Floats:
    return squared / (squared.mean() or 1)


def _squared_matrix(values: Floats, output: str) -> Floats:
    """Squared distances from any pairwise matrix. Unconnected pairs are as far apart as any."""
    top = np.abs(values[np.isfinite(values)]).max() or 1
    values = np.where(np.isfinite(values), values / top, 1)
    if output == "kernel":
        return np.maximum(from_kernel(values), 0)
    return values if output == "squared_distances" else values**2


def _cells(subject: Subject, rows: Integers) -> Floats:
    """A table's rows as coordinates, with the columns that mattered weighted up."""
    if not (profile := subject.profile):
        return np.zeros((len(rows), 1))
    values = {column.field.name: column.values for column in subject.table.take(rows).columns}
    blocks, importance = [], profile.importance
    for at in profile.ranking[:MAPPED_COLUMNS]:
        field = profile.fields[at]
        if field.is_categorical:
            # Half as far as a column's whole range, or each mix of levels would form its own group.
            block = _indicators(values[field.name]) / 2
        else:
            usual = profile.quantiles[at, -1]
            centred = np.nan_to_num(values[field.name] - usual[MEDIAN])
            scale = usual[-1] - usual[0] or np.abs(centred).max() or 1
            block = 2 * np.arcsinh(2 * centred[:, None] / scale)
        blocks.append(block * (importance[at] + BASE_WEIGHT))
    return np.hstack(blocks)


def _indicators(codes: Integers) -> Floats:
    return (codes[:, None] == np.unique(codes)).astype(np.float32)


def _hops(weights: Floats, labels: Integers | None) -> Floats:
    """Steps along attracting edges, and two more between clusters so that they keep apart."""
    hops = shortest_path(weights > 0, directed=False, unweighted=True)
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)
    return hops if labels is None else hops + 2 * (labels[:, None] != labels)


def squared_distances(points: Floats) -> Floats:
    """In a unit that keeps them from overflowing."""
    centred = points - points.mean(0)
    centred = centred / (np.abs(centred).max(initial=0) or 1)
    return np.maximum(squared_euclidean(centred, centred), 0)


def lay_out(squared: Floats, rng: np.random.Generator, n_clusters: int = 1) -> Floats:
    """(n, 2) coordinates from (n, n) squared distances: t-SNE (van der Maaten and Hinton 2008).

    Unlike a spectral embedding, which shrinks a clear cluster to a point, it gives each item room.
    """
    size = len(squared)
    if size < 3:
        return np.eye(size, 2)
    squared = squared / (squared.mean() or 1)
    start = classical_scaling(squared, 2)[0]
    # The noise separates equal items.
    start = start / (start[:, 0].std() or 1) + rng.normal(0, 0.05, start.shape)
    if size <= 3 * LEAST_PERPLEXITY:
        # So few items are all each other's neighbours.
        return start
    tsne = TSNE(
        # A cluster with fewer items than each has neighbours would shrink to a point.
        perplexity=np.clip((size - 1) // (3 * n_clusters), LEAST_PERPLEXITY, PERPLEXITY),
        # The start already has the overall arrangement, so clusters need no help to gather.
        early_exaggeration=1,
        # "auto" is larger, which packs clusters too tightly to read, and scatters a few items.
        learning_rate=size / 12,
        # Ends both phases at their first check, after 50 steps each. `max_iter` cannot go below
        # 250, and from this start more steps keep neighbours no better.
        min_grad_norm=np.finfo(np.float32).max,
        metric="precomputed",
        init=start.astype(np.float32),
        angle=ANGLE,
    )
    # OpenMP's threads do not survive a fork, and their number would change the rounding.
    with threadpool_limits(1):
        # The noise keeps equal items from all picking the same few copies as neighbours.
        return tsne.fit_transform(np.sqrt(squared + 1e-6 * rng.random(squared.shape)))
