"""For a table: which columns mattered, each cluster against the whole, and typical rows."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from clustering.arrays import Floats
from clustering.explanation.profile import GAP, Profile
from clustering.explanation.wording import DAY, EPOCH, cell, percent, shortened, spoken, spoken_date
from clustering.table.columns import Field
from worker.report import charts
from worker.report.blocks import Badge, Bar, Grid, Panel, Section
from worker.report.subject import Subject

RANKED_COLUMNS, PROFILED_COLUMNS, PROFILED_CLUSTERS, SHOWN_LEVELS = 12, 10, 12, 5
TICKS, YEAR = 5, 365.2425 * DAY


def importance(subject: Subject) -> list[Panel]:
    ranked = subject.result.get("column_importance", [])
    if not ranked or len(subject.clusters) < 2:
        return []
    rows: list[list[str | Bar]] = [
        [shortened(about["column"]), Bar(about["importance"], f"{about['importance']:.2f}", 0)]
        for about in ranked[:RANKED_COLUMNS]
    ]
    caption = "1 means that the column alone tells each cluster from the rest; 0, that it is noise."
    if len(ranked) > RANKED_COLUMNS:
        caption += f" These are the first {RANKED_COLUMNS} of {len(ranked):,}."
    return [Panel("Which columns mattered", Grid(["Column", "Importance"], rows), caption)]


def profiles(subject: Subject) -> Section:
    title = "Each cluster against the whole"
    if len(subject.clusters) < 2 or not (profile := subject.profile):
        return Section(title, [])
    count = min(len(subject.clusters), PROFILED_CLUSTERS)
    groups = [*range(count), -1]
    panels = [
        (_levels if profile.fields[at].is_categorical else _numbers)(profile, at, groups)
        for at in np.argsort(-profile.importance, kind="stable")[:PROFILED_COLUMNS].tolist()
    ]
    lead = "The columns that mattered most come first."
    if len(profile.numbers):
        lead += " A dot is the median, a bar holds the middle half of the rows, and a line 90%."
    if count < len(subject.clusters):
        lead += f" The {count} largest clusters are shown."
    if len(profile.sample.rows) < subject.count:
        lead += f" Figures are from {len(profile.sample.rows):,} rows, drawn from every cluster."
    return Section(title, panels, lead)


def typical_rows(subject: Subject) -> Section:
    typical = [
        (cluster["label"], row)
        for cluster in subject.clusters[:PROFILED_CLUSTERS]
        for row in cluster.get("typical_rows", [])
    ]
    if not typical:
        return Section("Typical rows", [])
    names = list(typical[0][1]["values"])
    rows = [
        [Badge(label), *map(_written, [row["id"], *row["values"].values()])]
        for label, row in typical
    ]
    header = ["Cluster", *map(shortened, [subject.options.id_column or "Row, from 0", *names])]
    return Section("Typical rows", [Panel("", Grid(header, rows), wide=True)])  # type: ignore[arg-type]


def _written(value: object) -> str:
    text = f"{value:.8g}" if isinstance(value, float) else str(value)
    return "" if value is None else shortened(text)


def _numbers(profile: Profile, at: int, groups: list[int]) -> Panel:
    field, quantiles = profile.fields[at], profile.quantiles[at, groups]
    gaps = [
        f"{percent(share)} of {'all rows' if group < 0 else f'cluster {group}'}"
        for group, share in zip(groups, profile.shares[at, groups, GAP].tolist(), strict=True)
        if share
    ]
    picture = charts.ranges(quantiles, _ticks(field, quantiles))
    return Panel(shortened(field.name), picture, f"Missing in {', '.join(gaps)}." if gaps else "")


def _ticks(field: Field, quantiles: Floats) -> charts.Ticks:
    known = quantiles[np.isfinite(quantiles)]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    if field.type == "datetime" and high - low > TICKS * YEAR:
        years = _round_numbers(low / YEAR + EPOCH.year, high / YEAR + EPOCH.year, True)
        return [(year - EPOCH.year) * YEAR for year in years], [f"{year:.0f}" for year in years]
    if field.type == "datetime":
        places = np.linspace(low, high, 3).tolist()
        return places, [spoken_date(str(cell(field, place)), high - low) for place in places]
    places = _round_numbers(low, high, bool(field.levels))
    return places, [spoken(cell(field, place), high - low) for place in places]


def _round_numbers(low: float, high: float, whole: bool) -> list[float]:
    places = MaxNLocator(TICKS + 1, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(place) for place in places if low <= place <= high] or [low]


def _levels(profile: Profile, at: int, groups: list[int]) -> Panel:
    field, codes, shares = profile.fields[at], profile.levels[at], profile.shares[at, groups]
    # The levels that make up most of some cluster, in the column's own order.
    peaks = shares[:, GAP + 1 : len(codes) + 1].max(0)
    kept = np.sort(np.argsort(-peaks, kind="stable")[: min(SHOWN_LEVELS, (peaks > 0).sum())])
    header = [shortened(field.levels[code], 20) for code in codes[kept]]
    columns = list(shares[:, kept + 1].T)
    others = np.delete(shares, [GAP, *kept + 1], 1).sum(1)
    for name, column in (("(other)", others), ("(missing)", shares[:, GAP])):
        if column.any():
            header.append(name)
            columns.append(column)
    rows: list[list[str | Badge | Bar]] = [
        [
            "All" if group < 0 else Badge(group),
            *(Bar(share, percent(share), None if group < 0 else group) for share in line),
        ]
        for group, line in zip(groups, np.transpose(columns).round(9).tolist(), strict=True)
    ]
    return Panel(shortened(field.name), Grid(["Cluster", *header], rows))
