"""The map of the rows, and beside it the other pictures that show the whole."""

import numpy as np

from clustering.arrays import Integers
from clustering.explanation.layout import lay_out
from worker.report import charts
from worker.report.blocks import Panel, Section
from worker.report.dissimilarity import follows_edges, squared_dissimilarity
from worker.report.sections import pairs, profiles
from worker.report.subject import Subject

MAPPED, DRAWN_LINKS = 800, 2_000
# The sizes of this many can be read from the top of the report.
READABLE_SIZES = 12
NEARNESS = "Alike {noun}s lie close together; the axes and the widths of gaps mean nothing."
LAYOUT_BIAS = " The layout favours the clusters, so it is no proof of them."


def overview(subject: Subject) -> Section:
    rows = subject.sample(MAPPED)
    panels = [_map(subject, rows), *_coordinates(subject, rows)]
    panels += profiles.importance(subject) + pairs.matrices(subject) + pairs.voters(subject)
    panels += pairs.total_weights(subject) + _sizes(subject)
    return Section(f"A map of the {subject.noun}s", panels)


def _map(subject: Subject, rows: Integers) -> Panel:
    labels, names, sampled = subject.labels_of(rows), subject.ids(rows), subject.of_sample(rows)
    if subject.clusters and subject.profile:
        table = subject.table.take(rows)
        plane = [field.column_type.is_number for field in table.fields] == [True, True]
        if plane and np.isfinite(places := table.numbers()).all():
            titles = [field.name for field in table.fields]
            return Panel("", charts.scatter(places, labels, names, titles), sampled)
    links, key = _links(subject, rows) if follows_edges(subject, rows) else ([], "")
    n_clusters = 1 if labels is None else len(np.unique(labels))
    places = lay_out(squared_dissimilarity(subject, rows), subject.rng(), n_clusters)
    caption = NEARNESS.format(noun=subject.noun) + key + LAYOUT_BIAS * bool(subject.clusters)
    return Panel("", charts.scatter(places, labels, names, links=links), caption + sampled)


def _links(subject: Subject, rows: Integers) -> tuple[list[Integers], str]:
    """The edges to draw, and the sentences that explain them."""
    weights, labels = subject.pairwise(rows), subject.labels_of(rows)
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
    return [ends[drawn[~broken[drawn]]], ends[drawn[broken[drawn]]]], key


def _sizes(subject: Subject) -> list[Panel]:
    if subject.labels is None or subject.n_clusters <= READABLE_SIZES:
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
    panels = []
    for x in range(1, min(places.shape[1], 3)):
        titles = [f"Coordinate {x}", f"Coordinate {x + 1}"]
        picture = charts.scatter(places[:, x - 1 : x + 1], None, names, titles)
        caption = "The embedding itself. A tight group may shrink to one point."
        panels.append(Panel(f"Coordinates {x} and {x + 1}", picture, caption))
    return panels
