"""How dissimilar the items on the map are, whatever the kind of input."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from clustering.arrays import Floats, Integers
from clustering.explanation.layout import squared_distances
from clustering.explanation.profile import MEDIAN, Profile
from clustering.linalg.scaling import from_kernel
from worker.report.subject import Subject

MAPPED_COLUMNS = 30
# A column that sets no cluster apart counts this much, and a perfect one 1 more.
BASE_WEIGHT = 0.2
# The embedding keeps clusters of any shape apart, and the input spreads each one out.
EMBEDDING_WEIGHT = 0.3


def squared_dissimilarity(subject: Subject, rows: Integers) -> Floats:
    """Squared distances among `rows`, in no particular unit."""
    if "matrix" in subject.arrays:
        matrix = subject.arrays["matrix"][np.ix_(rows, rows)]
        return _squared_matrix(matrix, subject.result["output"])
    if "embedding" not in subject.arrays:
        return _in_input(subject, rows)
    embedded = _scaled(squared_distances(subject.arrays["embedding"][rows]))
    if subject.kind == "edges" and not follows_edges(subject, rows):
        return embedded
    return EMBEDDING_WEIGHT * embedded + _scaled(_in_input(subject, rows))


def follows_edges(subject: Subject, rows: Integers) -> bool:
    """A sample of a large graph keeps few of its edges, while its embedding knows them all."""
    if subject.kind != "edges" or "matrix" in subject.arrays:
        return False
    return len(rows) == subject.count or "embedding" not in subject.arrays


def _in_input(subject: Subject, rows: Integers) -> Floats:
    if subject.kind == "distances":
        return _squared_matrix(subject.pairwise(rows), "distances")
    if subject.kind == "edges":
        return _hops(subject.pairwise(rows), subject.labels_of(rows)) ** 2
    return squared_distances(_features(subject, rows))


def _scaled(squared: Floats) -> Floats:
    return squared / (squared.mean() or 1)


def _squared_matrix(values: Floats, output: str) -> Floats:
    """Squared distances from any pairwise matrix. Unconnected pairs are as far apart as any."""
    top = np.abs(values[np.isfinite(values)]).max() or 1
    values = np.where(np.isfinite(values), values / top, 1)
    if output == "kernel":
        return np.maximum(from_kernel(values), 0)
    return values if output == "squared_distances" else values**2


def _features(subject: Subject, rows: Integers) -> Floats:
    """Coordinates, in any number of dimensions, in which alike items are close."""
    if subject.kind == "labelings":
        return np.hstack([_indicators(line) for line in subject.votes(rows)[1]])
    if subject.kind != "table":
        return subject.pairwise(rows)
    return _cells(subject, subject.profile, rows) if subject.profile else np.zeros((len(rows), 1))


def _cells(subject: Subject, profile: Profile, rows: Integers) -> Floats:
    values = {column.field.name: column.values for column in subject.table.take(rows).columns}
    blocks, importance = [], profile.importance
    for at in profile.ranking[:MAPPED_COLUMNS]:
        field = profile.fields[at]
        if field.is_categorical:
            # Half as far as a column's whole range, or each mix of levels would be an island.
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
