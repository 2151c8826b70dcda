"""Why this many clusters, and how far they can be trusted."""

import numpy as np

from clustering.explanation.wording import joined, percent
from worker.report import charts
from worker.report.blocks import Badge, Bar, Grid, Panel, Section
from worker.report.subject import Subject

LISTED_CLUSTERS, SHOWN_EIGENVALUES = 12, 15
DOUBTFUL = 0.5
MEANINGS = {
    "confidence": "Near 0, the {noun} lies on the border between two clusters.",
    "agreement": "Near 1, all the evidence about the {noun} fits its cluster.",
}
CLUSTER_MEANINGS = {
    "stability": "Near 1, a cluster survives a shift of its borders; near 0, it is arbitrary.",
    "agreement": "Near 1, all the evidence about its members fits the cluster.",
}


def number_of_clusters(subject: Subject) -> Section:
    result, count, panels = subject.result, len(subject.clusters), []
    if evidence := sorted(result.get("k_evidence", []), key=lambda tried: tried["n_clusters"]):
        counts, scores = ([tried[key] for tried in evidence] for key in ("n_clusters", "score"))
        caption = f"Higher is better. The blue dot is {count}."
        supported = {k for k, score in zip(counts, scores, strict=True) if score > 0}
        if runners_up := [k for k in result.get("runners_up", []) if k in supported]:
            caption += f" Also worth a look: {joined([str(k) for k in runners_up], 'and')}."
        measure = result.get("k_measure", "score").capitalize()
        picture = charts.series(counts, scores, [count], "Number of clusters", measure)
        panels.append(Panel("The evidence for each number", picture, caption))
    if values := list(result.get("eigenvalues", []))[: max(SHOWN_EIGENVALUES, count + 5)]:
        ranks = range(1, len(values) + 1)
        picture = charts.series(ranks, values, ranks[:count], "Rank", "Eigenvalue")
        caption = "Each cluster should bring one (blue) below the rest." if count else ""
        panels.append(Panel("Eigenvalues", picture, caption))
    return Section("How many clusters" if count else "The spectrum", panels)


def trust(subject: Subject) -> Section:
    panels, listed = [], subject.clusters[:LISTED_CLUSTERS]
    for name, meaning in CLUSTER_MEANINGS.items():
        rows: list[list[str | Badge | Bar]] = [
            [Badge(c["label"]), f"{c['size']:,}", Bar(c[name], f"{c[name]:.2f}", c["label"])]
            for c in listed
            if c.get(name) is not None
        ]
        if rows:
            grid = Grid(["Cluster", f"{subject.noun}s".title(), name.title()], rows)
            panels.append(Panel(f"{name.title()} of each cluster", grid, meaning))
    for name, meaning in MEANINGS.items():
        if (values := subject.per_row(name)) is not None:
            values = values[np.isfinite(values)].clip(0, 1)
            doubtful = percent((values < DOUBTFUL).sum() / subject.count)
            caption = f"{meaning.format(noun=subject.noun)} {doubtful} are below {DOUBTFUL}."
            picture = charts.histogram(values, name.title(), f"{subject.noun}s".title(), (0, 1))
            panels.append(Panel(f"{name.title()} of each {subject.noun}", picture, caption))
    return Section("How far to trust them", panels)
