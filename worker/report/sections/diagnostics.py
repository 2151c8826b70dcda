"""Why this many clusters, how far they can be trusted, and how the job was run."""

from typing import Any

import numpy as np
import orjson

from clustering.explanation.wording import joined, percent, shortened
from worker.report import charts
from worker.report.blocks import Badge, Bar, Cell, DataTable, Panel, Section
from worker.report.subject import Subject

RATED_CLUSTERS, SHOWN_EIGENVALUES = 12, 15
LOW_CONFIDENCE = 0.5
# Another number of clusters is a rival when it scores this well beside the best.
RIVAL = 0.4
MEANINGS = {
    "confidence": "Near 0, the {noun} lies on the border between two clusters.",
    "agreement": "Near 1, all the evidence about the {noun} fits its cluster.",
}
CLUSTER_MEANINGS = {
    "stability": "Near 1, a cluster survives a shift of its borders; near 0, it is arbitrary.",
    "agreement": "Near 1, all the evidence about its members fits the cluster.",
}
LISTED_COLUMNS, LONGEST_OPTION = 50, 200


def number_of_clusters(subject: Subject) -> Section:
    title = "How many clusters" if subject.clusters else "The spectrum"
    return Section(title, _scores(subject) + _eigenvalues(subject))


def _scores(subject: Subject) -> list[Panel]:
    result, n_clusters = subject.result, subject.n_clusters
    scores = dict(sorted((k["n_clusters"], k["score"]) for k in result.get("k_evidence", [])))
    if len(set(scores.values())) < 2:
        return []
    caption = f"Higher is better. This report shows {n_clusters}."
    least = RIVAL * max(*scores.values(), 0)
    if rivals := [str(k) for k in result.get("runners_up", []) if scores.get(k, 0) > least]:
        caption += f" Also worth a look: {joined(rivals, 'and')}."
    measure = result.get("k_measure", "score").capitalize()
    picture = charts.series(
        [*scores], [*scores.values()], [n_clusters], "Number of clusters", measure
    )
    return [Panel("The evidence for each number", picture, caption)]


def _eigenvalues(subject: Subject) -> list[Panel]:
    n_clusters = subject.n_clusters
    # A Laplacian's first is zero, and would squeeze the rest into a corner.
    first = 1 if n_clusters else 0
    last = max(SHOWN_EIGENVALUES, n_clusters + 5)
    if not (values := list(subject.result.get("eigenvalues", []))[first:last]):
        return []
    ranks = range(first + 1, first + 1 + len(values))
    picture = charts.series(ranks, values, range(n_clusters + 1), "Rank", "Eigenvalue")
    caption = f"A jump after number {n_clusters} would support that many clusters."
    return [Panel("Eigenvalues", picture, caption if n_clusters else "")]


def reliability(subject: Subject) -> Section:
    panels, listed = [], subject.clusters[:RATED_CLUSTERS]
    for name, meaning in CLUSTER_MEANINGS.items():
        rows: list[list[Cell]] = [
            [Badge(c["label"]), f"{c['size']:,}", Bar(c[name], f"{c[name]:.2f}", c["label"])]
            for c in listed
            if c.get(name) is not None
        ]
        if rows:
            table = DataTable(["Cluster", f"{subject.noun}s".title(), name.title()], rows)
            panels.append(Panel(f"{name.title()} of each cluster", table, meaning))
    for name, meaning in MEANINGS.items():
        if (values := subject.per_row(name)) is not None:
            values = values[np.isfinite(values)].clip(0, 1)
            doubtful = (values < LOW_CONFIDENCE).sum() / subject.count
            caption = meaning.format(noun=subject.noun)
            caption += f" {percent(doubtful) if doubtful else 'None'} are below {LOW_CONFIDENCE}."
            picture = charts.histogram(values, name.title(), f"{subject.noun}s".title(), (0, 1))
            panels.append(Panel(f"{name.title()} of each {subject.noun}", picture, caption))
    return Section("How far to trust them", panels)


def how_it_ran(subject: Subject) -> Section:
    result, panels = subject.result, []
    if columns := result.get("columns"):
        rows = [
            [shortened(column["name"]), _read_as(column), f"{column.get('missing', 0):,}"]
            for column in columns[:LISTED_COLUMNS]
        ]
        caption = f"The first {len(rows)} of {len(columns):,}." if len(rows) < len(columns) else ""
        panels.append(Panel("Columns", DataTable(["Column", "Read as", "Missing"], rows), caption))
    given = {"method": subject.method, "kind": subject.kind} | result["options"]
    options = [[name, _written(value)] for name, value in given.items()]
    panels.append(Panel("Options", DataTable(["Option", "Value"], options)))
    return Section("How it was run", panels, result.get("choice", {}).get("summary", ""))


def _read_as(column: dict[str, Any]) -> str:
    if reason := column.get("left_out"):
        return "row id" if reason == "id" else f"left out ({reason.replace('_', ' ')})"
    levels = f", {column['n_levels']:,} levels" if column.get("n_levels") else ""
    return column.get("type", "as written") + levels


def _written(value: Any) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode().replace('",', '", ')
    return shortened(text, LONGEST_OPTION)
