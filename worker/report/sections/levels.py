"""Which categories the distance treats as alike."""

from typing import Any

import numpy as np

from clustering.explanation.wording import shortened
from worker.report import charts
from worker.report.blocks import Grid, Panel, Section
from worker.report.subject import Subject

SHOWN_COLUMNS, LISTED_PAIRS = 6, 8
# Any likeness between the levels of a column that hardly mattered is chance.
LEAST_IMPORTANCE = 0.05


def alike_levels(subject: Subject) -> Section:
    weights = {c["column"]: c["importance"] for c in subject.result.get("column_importance", [])}
    columns = sorted(subject.result.get("columns", []), key=lambda c: -weights.get(c["name"], 0))
    if len(subject.clusters) > 1:
        columns = [c for c in columns if weights.get(c["name"], 1) >= LEAST_IMPORTANCE]
    told = [column for column in columns if _has_something_to_say(column)]
    return Section(
        "Which categories are alike",
        [_panel(column) for column in told[:SHOWN_COLUMNS]],
        "How far apart the levels of each column were taken to be: 0 is the same.",
    )


def _has_something_to_say(column: dict[str, Any]) -> bool:
    """Levels that are all equally far apart, as two always are, do not."""
    if "delta" not in column:
        return "nearest_levels" in column
    matrix = np.array(column["delta"]["matrix"])
    return len(np.unique(matrix[np.triu_indices(len(matrix), 1)].round(9))) > 1


def _panel(column: dict[str, Any]) -> Panel:
    name = shortened(column["name"])
    if "delta" not in column:
        pairs = {
            (near["distance"], *sorted([level, near["level"]]))
            for level, nearest in column["nearest_levels"].items()
            for near in nearest
        }
        rows = [
            [shortened(first), shortened(second), f"{distance:.2g}"]
            for distance, first, second in sorted(pairs)[:LISTED_PAIRS]
        ]
        return Panel(name, Grid(["Level", "Is close to", "Distance"], rows))
    levels, matrix = column["delta"]["levels"], np.array(column["delta"]["matrix"])
    matrix = np.where(np.eye(len(levels)), np.nan, matrix)
    closest = int(np.nanargmin(matrix))
    first, second = (shortened(levels[at]) for at in divmod(closest, len(levels)))
    picture = charts.heatmap(matrix, levels, apart=True)
    return Panel(name, picture, f"{first} and {second} are the most alike.")
