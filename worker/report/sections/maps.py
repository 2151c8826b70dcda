"""Pictures of the whole: the map, matrices, edges between clusters, and clusterings' votes."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from clustering.arrays import Floats, Integers
from clustering.data.dataset import Labelings, Matrix
from clustering.explanation.wording import shortened, spoken
from worker.report import charts
from worker.report.blocks import Bar, Cell, DataTable, Panel, Section
from worker.report.layout import follows_edges, lay_out, squared_dissimilarity
from worker.report.sections import profiles
from worker.report.subject import SHOWN_CLUSTERINGS, Subject

MAPPED, DRAWN_LINKS = 800, 2_000
# The sizes of this many can be read from the top of the report.
READABLE_SIZES = 12
NEARNESS = "Alike {noun}s lie close together; the axes and the widths of gaps mean nothing."
LAYOUT_BIAS = " The layout favours the clusters, so it is no proof of them."
# A heat map has about a cell for each pixel at this many items.
SHOWN_ITEMS = 250
COMPARED_CLUSTERS, LISTED_PAIRS = 10, 12
MATRIX_VALUES = {
    "distances": "Distance",
    "squared_distances": "Squared distance",
    "kernel": "Kernel value",
}


def overview(subject: Subject) -> Section:
    rows = subject.sample(MAPPED)
    panels = [_map(subject, rows), *_coordinates(subject, rows)]
    panels += profiles.importance(subject) + _matrices(subject) + _voters(subject)
    panels += _total_weights(subject) + _sizes(subject)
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


def _matrices(subject: Subject) -> list[Panel]:
    """The matrix that the job made, or else the one that it was given."""
    rows = subject.sample(SHOWN_ITEMS)
    if "matrix" in subject.arrays:
        values = subject.arrays["matrix"][np.ix_(rows, rows)]
        apart = subject.result["output"] != "kernel"
    elif subject.is_graph and len(rows) == subject.count:
        # Only whole, since a sample of the nodes keeps too few of the edges to show anything.
        values, apart = subject.pairwise(rows), False
    elif not subject.is_graph and isinstance(subject.dataset, Matrix):
        values, apart = subject.pairwise(rows), subject.dataset.kind == "distances"
    else:
        return []
    labels = subject.labels_of(rows)
    order = _alike_together(subject, rows) if labels is None else np.arange(len(rows))
    picture = charts.heatmap(values[np.ix_(order, order)], subject.ids(rows[order]), labels, apart)
    caption = (
        f"Alike {subject.noun}s are put side by side, so groups show as blue squares."
        if labels is None
        else "Sorted by cluster, so clear clusters show as blue squares on the diagonal."
    )
    caption += " Red is negative." * bool((values < 0).any()) + subject.of_sample(rows)
    panels = [Panel("Every pair", picture, caption)]
    pairs = values[np.triu_indices(len(rows), 1)]
    if "matrix" in subject.arrays and (pairs := pairs[np.isfinite(pairs)]).size:
        name = MATRIX_VALUES[subject.result["output"]]
        picture = charts.histogram(pairs, name, "Pairs")
        panels.append(Panel(f"{name}s", picture, "Separate humps are a sign of groups."))
    return panels


def _alike_together(subject: Subject, rows: Integers) -> Integers:
    if len(rows) < 3:
        return np.arange(len(rows))
    between = squared_dissimilarity(subject, rows)[np.triu_indices(len(rows), 1)]
    return leaves_list(linkage(np.sqrt(between), "ward"))


def _total_weights(subject: Subject) -> list[Panel]:
    count = min(subject.n_clusters, COMPARED_CLUSTERS)
    if not subject.is_graph or subject.labels is None or count < 2:
        return []
    sums = subject.summed_edges(np.where(subject.labels < count, subject.labels, -1), count)
    caption = "Between each two clusters and, on the diagonal, within each."
    if count < subject.n_clusters:
        caption += f" The {count} largest clusters are shown."
    return [Panel("Total weight", charts.heatmap(sums, range(count)), caption)]


def overruled(subject: Subject) -> Section:
    rows = [
        [
            *(shortened(str(pair[end])) for end in ("source", "target")),
            spoken(pair["weight"]),
            "together" if pair["together"] else "apart",
        ]
        for pair in subject.result.get("violated_pairs", [])[:LISTED_PAIRS]
    ]
    table = DataTable([subject.noun.title(), "And", "Weight", "Yet put"], rows)
    # Under a threshold every pair weighs the same, so none is the strongest.
    ranked = rows and subject.result["options"].get("threshold") is None
    panels = [Panel("", table)] if ranked else []
    return Section("The strongest evidence that was overruled", panels)


def votes(subject: Subject) -> Section:
    title, labels, certainty = "How each clustering voted", subject.labels, subject.certainty
    if labels is None or certainty is None or not isinstance(subject.dataset, Labelings):
        return Section(title, [])
    rows = subject.sample(SHOWN_ITEMS)
    rows = rows[np.lexsort((-certainty[rows], labels[rows]))]
    labels, (names, codes) = labels[rows], subject.votes(rows)
    matched = np.array([_matched(line, labels) for line in codes])
    caption = (
        "A column is an item, under its consensus cluster. A vote has the colour of the cluster "
        "that most items with that vote are in, and white is no vote."
    )
    picture = charts.votes(matched, labels, names)
    return Section(title, [Panel("", picture, caption + subject.of_sample(rows), wide=True)])


def _voters(subject: Subject) -> list[Panel]:
    rows: list[list[Cell]] = [
        [shortened(one["name"]), f"{one['n_clusters']:,}", Bar(max(score, 0), f"{score:.2f}", 0)]
        for one in subject.result.get("labelings", [])[:SHOWN_CLUSTERINGS]
        if (score := one["adjusted_rand"]) is not None
    ]
    table = DataTable(["Clustering", "Clusters", "Adjusted Rand index"], rows)
    caption = "1 is the consensus itself, and 0 is no closer to it than chance."
    return [Panel("Closeness to the consensus", table, caption)] if rows else []


def _matched(codes: Integers, labels: Integers) -> Floats:
    counts = np.zeros((codes.max() + 2, labels.max() + 1))
    np.add.at(counts, (codes + 1, labels), 1)
    return np.where(codes < 0, np.nan, counts.argmax(1)[codes + 1])
