"""Which categories the distance treats as alike."""

from itertools import combinations
from typing import Any

from clustering.explanation.profile import MISSING_BIN, Profile
from clustering.explanation.wording import shortened
from worker.report.blocks import Bar, Cell, DataTable, Panel, Section
from worker.report.subject import Subject

COMPARED_COLUMNS, CLOSEST_PAIRS = 6, 6
# Any likeness is chance between rarer levels, or those of a column that hardly mattered.
COMMON_SHARE, LEAST_IMPORTANCE = 0.005, 0.05

# A distance, and the two levels that it parts.
Pair = tuple[float, str, str]


def alike_levels(subject: Subject) -> Section:
    columns = {column["name"]: column for column in subject.result.get("columns", [])}
    panels = []
    if profile := subject.profile:
        for at in profile.ranking:
            column = columns.get(profile.fields[at].name, {})
            mattered = subject.n_clusters < 2 or profile.importance[at] >= LEAST_IMPORTANCE
            if mattered and at in profile.levels:
                pairs = _pairs(column, _common_levels(profile, at))
                # Levels that are all equally far apart, as two always are, have nothing to show.
                if len({round(distance, 9) for distance, _, _ in pairs}) > 1:
                    panels.append(_panel(column, pairs))
    return Section(
        "Which categories are alike",
        panels[:COMPARED_COLUMNS],
        "The closest pairs of common levels, by the distance that was used: 0 is the same.",
    )


def _common_levels(profile: Profile, at: int) -> set[str]:
    names, shares = profile.fields[at].levels, profile.shares[at, -1, MISSING_BIN + 1 :]
    levels = zip(profile.levels[at], shares, strict=False)
    return {names[code] for code, share in levels if share >= COMMON_SHARE}


def _pairs(column: dict[str, Any], levels: set[str]) -> list[Pair]:
    """Those that the result gives among `levels`, closest first."""
    if delta := column.get("delta"):
        known = {
            (delta["matrix"][row][other], first, second)
            for (row, first), (other, second) in combinations(enumerate(delta["levels"]), 2)
        }
    else:
        known = {
            (near["distance"], min(level, near["level"]), max(level, near["level"]))
            for level, nearest in column.get("nearest_levels", {}).items()
            for near in nearest
        }
    return sorted(pair for pair in known if levels.issuperset(pair[1:]))


def _panel(column: dict[str, Any], pairs: list[Pair]) -> Panel:
    widest, *ends = pairs[-1]
    rows: list[list[Cell]] = [
        [shortened(first), shortened(second), Bar(distance / widest, f"{distance:.2g}")]
        for distance, first, second in pairs[:CLOSEST_PAIRS]
    ]
    caption = ""
    if "delta" in column and len(pairs) > CLOSEST_PAIRS:
        caption = f"The least alike are {' and '.join(map(shortened, ends))}, at {widest:.2g}."
    return Panel(shortened(column["name"]), DataTable(["Level", "And", "Distance"], rows), caption)
