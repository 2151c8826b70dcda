"""What sets each cluster apart, its typical rows, and which columns mattered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from typing import Any

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats, Integers
from clustering.data.table import Column, FeatureTable
from clustering.explanation.profile import (
    LOWER,
    MEDIAN,
    MISSING_BIN,
    MOST_EXPLAINED,
    UPPER,
    Profile,
    profile_clusters,
)
from clustering.explanation.wording import cell, phrase, sentence

# Below this a cluster overlaps the other rows too much for the column to be called a reason.
LEAST_SEPARATION = 0.2
MOST_REASONS, NAMED_LEVELS = 6, 3
# A cluster is high, not mid-range, when this many times more other rows lie below it than above.
ONE_SIDED = 3
TYPICAL_ROWS, TYPICAL_COLUMNS = 3, 20
DESCRIBED_REASONS = 3
# A reason, or a level, is worth a mention when it is this strong beside the strongest.
WORTH_MENTION = 0.4
# "Mid-range" tells a reader less than "high" or "low" does.
MID_RANGE_DISCOUNT = 0.7
# A row that a reason has ruled out still counts this much, so there are always rows to compare.
RULED_OUT = 0.02
COMPARED_ROWS = 1_000


@dataclass(frozen=True)
class Reason:
    # As the result gives it.
    summary: dict[str, Any]
    trait: str
    separation: float
    # Its column's place in the profile, and the bins that its words cover.
    column: int
    bins: list[int]


@dataclass(frozen=True)
class Explanation:
    # By label, for the largest MOST_EXPLAINED: `description`, `reasons` and `typical_rows`.
    clusters: list[dict[str, Any]]
    # `column` and `importance`, most important first.
    column_importance: list[dict[str, Any]]
    # The figures are exact when this is every row.
    explained_rows: int

    def added_to(self, summary: dict[str, Any], ids: pa.Array | pa.ChunkedArray) -> dict[str, Any]:
        """A result that has `clusters`, with the explanation in it and typical rows named by id."""
        clusters = list(summary["clusters"])
        for label, explained in enumerate(self.clusters):
            rows = [{"id": ids[row["index"]].as_py()} | row for row in explained["typical_rows"]]
            clusters[label] = clusters[label] | explained | {"typical_rows": rows}
        return summary | {
            "clusters": clusters,
            "column_importance": self.column_importance,
            "explained_rows": self.explained_rows,
        }


def explain(table: FeatureTable, labels: Integers, confidence: Floats | None) -> Explanation:
    """Explain labels that are numbered from 0, largest cluster first."""
    if not table.columns:
        return Explanation([], [], table.n_rows)
    profile = profile_clusters(table, labels)
    ranking, atypicality = profile.ranking, _atypicality(profile)
    if confidence is not None:
        atypicality += 1 - confidence[profile.sample.rows]
    by_name = {column.field.name: column for column in table.columns}
    columns = [by_name[field.name] for field in profile.fields]
    shown = [columns[at] for at in ranking[:TYPICAL_COLUMNS]]

    def typical(group: slice) -> list[dict[str, Any]]:
        best = np.argsort(atypicality[group], kind="stable")[:TYPICAL_ROWS]
        rows = profile.sample.rows[group][best]
        cells = {c.field.name: [cell(c.field, v) for v in c.values[rows].tolist()] for c in shown}
        return [
            {"index": row, "values": {name: values[at] for name, values in cells.items()}}
            for at, row in enumerate(rows.tolist())
        ]

    def describe(label: int, group: slice) -> dict[str, Any]:
        members = cache(lambda: np.flatnonzero(labels == label))
        best = _best_columns(profile, label)
        reasons = [_reason(profile, at, label, columns[at], members) for at in best]
        described = _described(profile, label, reasons)
        return {
            "description": sentence(described) if len(groups) > 1 else "Every row.",
            "reasons": [reason.summary for reason in reasons],
            "typical_rows": typical(group),
        }

    groups = profile.sample.groups
    clusters = list(map(describe, range(MOST_EXPLAINED), groups))
    ranked = [
        {"column": profile.fields[at].name, "importance": share}
        for at, share in zip(ranking, profile.importance[ranking].round(3).tolist(), strict=True)
    ]
    return Explanation(clusters, ranked, len(profile.sample.rows))


def _described(profile: Profile, label: int, reasons: list[Reason]) -> list[dict[str, Any]]:
    """The reasons for a description: each best rules out the other rows that earlier ones fit.

    The strongest reasons are often one fact told three times, and fit a neighbouring cluster too.
    """
    least = WORTH_MENTION * max((reason.separation for reason in reasons), default=0)
    reasons = [reason for reason in reasons if reason.separation >= least]
    covered = np.zeros((len(reasons), profile.shares.shape[2]))
    for line, reason in zip(covered, reasons, strict=True):
        line[reason.bins] = 1
    columns = [reason.column for reason in reasons]
    rows = slice(None, None, len(profile.sample.rows) // COMPARED_ROWS + 1)
    fits = np.take_along_axis(covered, profile.bins[columns, rows], 1)
    own = (covered * profile.shares[columns, label]).sum(1)
    labels = profile.sample.labels[rows]
    others = profile.sample.weights[labels] * (labels != label)
    worth = [MID_RANGE_DISCOUNT if reason.trait == "middle" else 1 for reason in reasons]
    chosen: list[int] = []
    for _ in reasons[:DESCRIBED_REASONS]:
        strength = worth * (own - fits @ others / (others.sum() or 1))
        strength[chosen] = -np.inf
        chosen.append(int(strength.argmax()))
        others *= np.maximum(fits[chosen[-1]], RULED_OUT)
    return [reasons[at].summary for at in chosen]


def _best_columns(profile: Profile, label: int) -> list[int]:
    separations = profile.separation[:, label]
    best = np.argsort(-separations, kind="stable")[:MOST_REASONS].tolist()
    return [at for at in best if separations[at] >= LEAST_SEPARATION]


def _reason(
    profile: Profile, at: int, label: int, column: Column, members: Callable[[], Integers]
) -> Reason:
    field, excess = profile.fields[at], profile.excess[at, label].tolist()
    bins = [bin for bin, share in enumerate(excess) if share > 0]
    if field.is_categorical:
        named = _named_bins(excess[: len(profile.levels[at]) + 1])
        trait, spread, bins = "levels" if named else "rare_levels", 0.0, named or bins
        own, overall = (_level_figures(profile, at, group, named) for group in (label, -1))
    else:
        usual = profile.quantiles[at, -1].tolist()
        trait, spread = _direction(profile, at, label), usual[-1] - usual[0]
        own, overall = (_number_figures(profile, at, group) for group in (label, -1))
    # The excesses sum to zero, so half of their sizes is the whole difference.
    difference = sum(map(abs, excess)) / 2
    if excess[MISSING_BIN] > difference / 2 or own["missing"] == 1:
        trait, bins = "missing", [MISSING_BIN]
    elif -excess[MISSING_BIN] > difference / 2 and not field.is_categorical:
        trait = "present"
    separation = round(float(profile.separation[at, label]), 3)
    summary = {
        "column": field.name,
        "type": field.type,
        "separation": separation,
        "trait": trait,
        "cluster": own,
        "overall": overall,
    }

    def always() -> bool:
        """A sample cannot show this, so it is checked on every row of the cluster."""
        values = column.values[members()]
        if trait == "levels":
            return bool(np.isin(values, profile.levels[at][np.subtract(bins, 1)]).all())
        missing = values < 0 if field.is_categorical else np.isnan(values)
        return bool((missing == (trait == "missing")).all())

    return Reason(summary | {"text": phrase(summary, spread, always)}, trait, separation, at, bins)


def _named_bins(excess: list[float]) -> list[int]:
    """The bins of the levels that are most over-represented."""
    best = nlargest(NAMED_LEVELS, range(MISSING_BIN + 1, len(excess)), key=excess.__getitem__)
    return [bin for bin in best if excess[bin] > max(WORTH_MENTION * excess[best[0]], 0)]


def _direction(profile: Profile, at: int, label: int) -> str:
    """Where a cluster's values lie, by the largest differences of two distribution functions."""
    own = profile.shares[at, label, MISSING_BIN + 1 :]
    rest = own - profile.excess[at, label, MISSING_BIN + 1 :]
    differences = np.cumsum(rest / (rest.sum() or 1) - own / (own.sum() or 1))
    below, above = differences.max(), -differences.min()
    if max(below, above) > ONE_SIDED * min(below, above):
        return "high" if below > above else "low"
    return "middle" if differences.argmax() < differences.argmin() else "extremes"


def _level_figures(profile: Profile, at: int, group: int, bins: list[int]) -> dict[str, Any]:
    names, shares = profile.fields[at].levels, profile.shares[at, group].tolist()
    levels = {names[profile.levels[at][bin - 1]]: round(shares[bin], 6) for bin in bins}
    return {"levels": levels, "missing": round(shares[MISSING_BIN], 6)}


def _number_figures(profile: Profile, at: int, group: int) -> dict[str, Any]:
    field, quantiles = profile.fields[at], profile.quantiles[at, group].tolist()
    figures: dict[str, Any] = {
        "median": cell(field, quantiles[MEDIAN]),
        "quartiles": [cell(field, quantiles[LOWER]), cell(field, quantiles[UPPER])],
    }
    if field.column_type.is_number:
        figures["mean"] = cell(field, float(profile.means[at, group]))
    return figures | {"missing": round(float(profile.shares[at, group, MISSING_BIN]), 6)}


def _atypicality(profile: Profile) -> Floats:
    """For each sampled row, from 0 to 1, how far it is from its cluster's usual values."""
    labels, count = profile.sample.labels, len(profile.numbers)
    scores = np.empty(profile.bins.shape)
    spread = profile.quantiles[:, -1, -1:] - profile.quantiles[:, -1, :1]
    distance = np.abs(profile.numbers - profile.quantiles[:, :, MEDIAN].take(labels, 1))
    with np.errstate(invalid="ignore"):
        scores[:count] = np.where(distance == 0, 0, distance / (distance + spread / 4))
    # A missing cell is as atypical as it is rare in the cluster, like any level.
    incomplete = 1 - profile.shares[:count, :, MISSING_BIN].take(labels, 1)
    scores[:count] = np.where(np.isnan(scores[:count]), incomplete, scores[:count])
    columns = np.arange(count, len(scores))[:, None]
    scores[count:] = 1 - profile.shares[columns, labels, profile.bins[count:]]
    weights = profile.importance + LEAST_SEPARATION
    return weights @ scores / weights.sum()
