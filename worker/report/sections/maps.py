"""The map of the rows, and beside it the other picture that best shows the whole."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from clustering.arrays import Floats, Integers
from clustering.explanation.layout import lay_out, squared_distances
from clustering.explanation.profile import MEDIAN, Profile
from worker.report import charts
from worker.report.blocks import Panel, Section
from worker.report.sections import pairs, profiles
from worker.report.subject import Subject

MAPPED, MAPPED_COLUMNS, DRAWN_LINKS = 800, 30, 2_000
# The sizes of this many can be read from the top of the report.
FEW_CLUSTERS = 12
# On the map a column that sets no cluster apart counts this much, against 1 for a perfect one.
LEAST_WEIGHT = 0.2
# The embedding keeps clusters of any shape apart, and the input spreads each one out.
EMBEDDING_WEIGHT = 0.3
NEARNESS = "Alike {noun}s lie close together; the axes and the widths of gaps mean nothing."


def overview(subject: Subject) -> Section:
    rows = subject.sample(MAPPED)
    panels = [_map(subject, rows), *_coordinates(subject, rows)]
    panels += profiles.importance(subject) + pairs.matrices(subject) + pairs.voters(subject)
    panels += pairs.total_weights(subject) + _sizes(subject)
    return Section(f"A map of the {subject.noun}s", panels)


def _map(subject: Subject, rows: Integers) -> Panel:
    labels = None if subject.labels is None else subject.labels[rows]
    names, sampled = subject.ids(rows), subject.of_sample(rows)
    if (
        subject.clusters
        and subject.profile
        and [f.type for f in subject.table.fields] == ["numeric", "numeric"]
    ):
        places, titles = subject.table.take(rows).numbers(), [f.name for f in subject.table.fields]
        if np.isfinite(places).all():
            return Panel("", charts.scatter(places, labels, names, titles), sampled)
    views = []
    if "embedding" in subject.arrays:
        views.append(
            EMBEDDING_WEIGHT * _scaled(squared_distances(subject.arrays["embedding"][rows]))
        )
    links, caption = None, NEARNESS.format(noun=subject.noun)
    if "matrix" in subject.arrays:
        views.append(
            _squared_matrix(subject.arrays["matrix"][np.ix_(rows, rows)], subject.result["output"])
        )
    elif subject.kind == "distances":
        views.append(_scaled(_squared_matrix(subject.pairwise(rows), "distances")))
    elif subject.kind == "edges":
        weights = subject.pairwise(rows)
        # A sample of a large graph keeps few of its edges, and the embedding knows them all.
        if len(rows) == subject.count or not views:
            views.append(_scaled(_hops(weights, labels) ** 2))
            links, key = _links(subject, weights, labels)
            caption += " Each cluster is drawn together." * (labels is not None) + key
    else:
        views.append(_scaled(squared_distances(_features(subject, rows))))
    n_groups = 1 if labels is None else len(np.unique(labels))
    places = lay_out(np.sum(views, 0), subject.rng(), n_groups)
    return Panel("", charts.scatter(places, labels, names, links=links), caption + sampled)


def _scaled(squared: Floats) -> Floats:
    return squared / (squared.mean() or 1)


def _squared_matrix(values: Floats, output: str) -> Floats:
    """Squared distances from any pairwise matrix. Unconnected pairs are as far apart as any."""
    top = np.abs(values[np.isfinite(values)]).max() or 1
    values = np.where(np.isfinite(values), values / top, 1)
    if output == "kernel":
        return np.maximum(values.diagonal()[:, None] + values.diagonal() - 2 * values, 0)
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
    for at in np.argsort(-importance, kind="stable")[:MAPPED_COLUMNS]:
        field = profile.fields[at]
        if field.is_categorical:
            # Half as far as a column's whole range, or each mix of levels would be an island.
            block = _indicators(values[field.name]) / 2
        else:
            usual = profile.quantiles[at, -1]
            centred = np.nan_to_num(values[field.name] - usual[MEDIAN])
            scale = usual[-1] - usual[0] or np.abs(centred).max() or 1
            block = 2 * np.arcsinh(2 * centred[:, None] / scale)
        blocks.append(block * (importance[at] + LEAST_WEIGHT))
    return np.hstack(blocks)


def _indicators(codes: Integers) -> Floats:
    return (codes[:, None] == np.unique(codes)).astype(np.float32)


def _hops(weights: Floats, labels: Integers | None) -> Floats:
    """Steps along attracting edges, and two more between clusters so that they keep apart."""
    hops = shortest_path(weights > 0, directed=False, unweighted=True)
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)
    return hops if labels is None else hops + 2 * (labels[:, None] != labels)


def _links(subject: Subject, weights: Floats, labels: Integers | None) -> tuple[charts.Links, str]:
    ends = np.argwhere(np.triu(weights, 1))
    attracts = weights[*ends.T] > 0
    broken = np.zeros(len(ends), bool)
    key = " Grey lines are edges."
    if subject.method == "correlation" and labels is not None:
        broken = attracts != (labels[ends[:, 0]] == labels[ends[:, 1]])
        key = " Grey lines attract; red ones are evidence that the clusters go against."
    drawn = subject.rng().permutation(np.flatnonzero(attracts | broken))[:DRAWN_LINKS]
    if len(drawn) == DRAWN_LINKS:
        key += f" Only {DRAWN_LINKS:,} lines are drawn."
    return charts.Links(ends[drawn[~broken[drawn]]], ends[drawn[broken[drawn]]]), key


def _sizes(subject: Subject) -> list[Panel]:
    if subject.labels is None or subject.n_clusters <= FEW_CLUSTERS:
        return []
    picture = charts.sizes(np.bincount(subject.labels), f"{subject.noun}s".title())
    return [Panel("The size of every cluster", picture)]


def _coordinates(subject: Subject, rows: Integers) -> list[Panel]:
    """An embedding job's own answer."""
    if subject.method != "embedding":
        return []
    places, names = subject.arrays["embedding"][rows], subject.ids(rows)
    if places.shape[1] == 1:
        picture = charts.histogram(places, "Coordinate 1", f"{subject.noun}s".title())
        return [Panel("The coordinate", picture, subject.of_sample(rows))]
    return [
        Panel(
            f"Coordinates {x + 1} and {x + 2}",
            charts.scatter(
                places[:, x : x + 2], None, names, [f"Coordinate {x + 1}", f"Coordinate {x + 2}"]
            ),
            "The embedding itself. A tight group may shrink to one point.",
        )
        for x in range(min(places.shape[1] - 1, 2))
    ]
