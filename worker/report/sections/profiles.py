"""For a table: the columns that mattered, each cluster's profile, typical rows, alike levels."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from clustering.arrays import Floats
from clustering.data.column_types import EPOCH, Field
from clustering.explanation.profile import MISSING_BIN, Profile
from clustering.explanation.wording import (
    DAY_SECONDS,
    cell,
    joined,
    percent,
    shortened,
    spoken,
    spoken_date,
)
from worker.report import charts
from worker.report.blocks import Badge, Bar, Cell, DataTable, Panel, Section, Tint
from worker.report.subject import Subject

RANKED_COLUMNS, PROFILED_COLUMNS, PROFILED_CLUSTERS, SHOWN_LEVELS = 12, 10, 12, 8
# A level that is rarer than this in every cluster is counted under "(other)".
LISTED_SHARE = 0.02
# With more clusters than this, a table of levels takes the page's width and typical rows are few.
FEW_CLUSTERS = 7
# A cluster's share of missing cells is worth a mention when it is this far above the table's.
NOTABLE_MISSING = 0.05
TICKS, YEAR_SECONDS = 5, 365.2425 * DAY_SECONDS
COMPARED_COLUMNS, CLOSEST_PAIRS = 6, 6
# Any likeness is chance between rarer levels, or those of a column that hardly mattered.
COMMON_SHARE, LEAST_IMPORTANCE = 0.005, 0.05

# A distance, and the two levels that it is between.
Pair = tuple[float, str, str]


def importance(subject: Subject) -> list[Panel]:
    ranked = subject.result.get("column_importance", [])
    if not ranked or len(subject.clusters) < 2:
        return []
    rows: list[list[Cell]] = [
        [shortened(entry["column"]), Bar(entry["importance"], f"{entry['importance']:.2f}", 0)]
        for entry in ranked[:RANKED_COLUMNS]
    ]
    caption = "1 means that the column alone tells each cluster from the rest; 0, that it is noise."
    if len(ranked) > RANKED_COLUMNS:
        caption += f" These are the first {RANKED_COLUMNS} of {len(ranked):,}."
    return [Panel("Which columns mattered", DataTable(["Column", "Importance"], rows), caption)]


def profiles(subject: Subject) -> Section:
    title = "Each cluster against the whole"
    if len(subject.clusters) < 2 or not (profile := subject.profile):
        return Section(title, [])
    count = min(len(subject.clusters), PROFILED_CLUSTERS)
    groups = [*range(count), -1]
    panels = [
        (_levels if profile.fields[at].is_categorical else _numbers)(profile, at, groups)
        for at in profile.ranking[:PROFILED_COLUMNS]
    ]
    lead = "The columns that mattered most come first."
    if len(profile.numbers):
        lead += " A dot is the median, a bar holds the middle half of the rows, and a line 90%."
    if profile.levels:
        lead += " A percentage is a share of the cluster's rows."
    if count < len(subject.clusters):
        lead += f" The {count} largest clusters are shown."
    if len(profile.sample.rows) < subject.count:
        lead += f" Figures are from {len(profile.sample.rows):,} rows, drawn from every cluster."
    return Section(title, panels, lead)


def typical_rows(subject: Subject) -> Section:
    most = None if subject.n_clusters <= FEW_CLUSTERS else 1
    typical = [
        (cluster["label"], row)
        for cluster in subject.clusters[:PROFILED_CLUSTERS]
        for row in cluster.get("typical_rows", [])[:most]
    ]
    if not typical:
        return Section("Typical rows", [])
    names = list(typical[0][1]["values"])
    rows: list[list[Cell]] = [
        [Badge(label), *map(_written, [row["id"], *row["values"].values()])]
        for label, row in typical
    ]
    header = ["Cluster", *map(shortened, [subject.options.id_column or "Index", *names])]
    return Section("Typical rows", [Panel("", DataTable(header, rows), wide=True)])


def _written(value: object) -> str:
    text = f"{value:.8g}" if isinstance(value, float) else str(value)
    return "" if value is None else shortened(text)


def _numbers(profile: Profile, at: int, groups: list[int]) -> Panel:
    field, quantiles = profile.fields[at], profile.quantiles[at, groups]
    *missing, overall = profile.shares[at, groups, MISSING_BIN].tolist()
    caption = f"Missing in {percent(overall)} of all rows." if overall else ""
    if notable := [
        f"{percent(share)} of cluster {label}"
        for label, share in enumerate(missing)
        if share > overall + NOTABLE_MISSING
    ]:
        caption = f"Missing in {joined([*notable, percent(overall)], 'and')} of all rows."
    picture = charts.ranges(quantiles, _ticks(field, quantiles))
    return Panel(shortened(field.name), picture, caption)


def _ticks(field: Field, quantiles: Floats) -> charts.Ticks:
    known = quantiles[np.isfinite(quantiles)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    if field.column_type.is_time and high - low > TICKS * YEAR_SECONDS:
        first, last = np.array([low, high]) / YEAR_SECONDS + EPOCH.year
        years = _round_numbers(first, last, True)
        places = [(year - EPOCH.year) * YEAR_SECONDS for year in years]
        return places, [f"{year:.0f}" for year in years]
    if field.column_type.is_time:
        places = np.linspace(low, high, 3).tolist()
        return places, [spoken_date(str(cell(field, place)), high - low) for place in places]
    places = _round_numbers(low, high, bool(field.levels))
    return places, [spoken(cell(field, place), high - low) for place in places]


def _round_numbers(low: float, high: float, whole: bool) -> list[float]:
    places = MaxNLocator(TICKS + 1, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(place) for place in places if low <= place <= high] or [low]


def _levels(profile: Profile, at: int, groups: list[int]) -> Panel:
    field, codes, shares = profile.fields[at], profile.levels[at], profile.shares[at, groups]
    named = shares[:, MISSING_BIN + 1 : len(codes) + 1]
    peaks = named.max(0)
    # Each cluster's commonest level, then those that make up most of some cluster.
    order = dict.fromkeys([*named.argmax(1), *np.argsort(-peaks, kind="stable")])
    kept = [bin for bin in order if peaks[bin] >= LISTED_SHARE][:SHOWN_LEVELS]
    lines = [(shortened(field.levels[codes[bin]]), named[:, bin]) for bin in kept]
    others = np.delete(shares, [MISSING_BIN, *(bin + 1 for bin in kept)], 1).sum(1)
    lines += [("(other)", others), ("(missing)", shares[:, MISSING_BIN])]
    labels = [*groups[:-1], None]
    rows: list[list[Cell]] = [
        [name, *map(Tint, line.round(9).tolist(), labels)] for name, line in lines if line.any()
    ]
    table = DataTable(["", *map(Badge, groups[:-1]), "All"], rows)
    return Panel(shortened(field.name), table, wide=len(groups) - 1 > FEW_CLUSTERS)


def alike_levels(subject: Subject) -> Section:
    """Which categories the distance treats as alike."""
    columns = {column["name"]: column for column in subject.result.get("columns", [])}
    panels = []
    if profile := subject.profile:
        for at in profile.ranking:
            column = columns.get(profile.fields[at].name, {})
            mattered = subject.n_clusters < 2 or profile.importance[at] >= LEAST_IMPORTANCE
            if mattered and at in profile.levels:
                pairs = _level_pairs(column, _common_levels(profile, at))
                # Levels that are all equally far apart, as two always are, have nothing to show.
                if len({round(distance, 9) for distance, _, _ in pairs}) > 1:
                    panels.append(_closest_levels(column, pairs))
    return Section(
        "Which categories are alike",
        panels[:COMPARED_COLUMNS],
        "The closest pairs of common levels, by the distance that was used: 0 is the same.",
    )


def _common_levels(profile: Profile, at: int) -> set[str]:
    names, shares = profile.fields[at].levels, profile.shares[at, -1, MISSING_BIN + 1 :]
    levels = zip(profile.levels[at], shares, strict=False)
    return {names[code] for code, share in levels if share >= COMMON_SHARE}


def _level_pairs(column: dict[str, Any], levels: set[str]) -> list[Pair]:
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


def _closest_levels(column: dict[str, Any], pairs: list[Pair]) -> Panel:
    widest, *ends = pairs[-1]
    rows: list[list[Cell]] = [
        [shortened(first), shortened(second), Bar(distance / widest, f"{distance:.2g}")]
        for distance, first, second in pairs[:CLOSEST_PAIRS]
    ]
    caption = ""
    if "delta" in column and len(pairs) > CLOSEST_PAIRS:
        caption = f"The least alike are {' and '.join(map(shortened, ends))}, at {widest:.2g}."
    return Panel(shortened(column["name"]), DataTable(["Level", "And", "Distance"], rows), caption)
