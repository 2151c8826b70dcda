"""The order of an ordinal column's levels, when the caller gives none."""

from collections.abc import Sequence

from clustering.data.words import key_of

SCALES = [
    scale.split(", ")
    for scale in (
        "none, very low, low, med, medium, moderate, high, very high, critical",
        "none, tiny, small, medium, large, huge",
        "xxs, xs, s, m, l, xl, xxl",
        "very poor, poor, bad, fair, average, good, very good, excellent",
        "none, mild, moderate, severe",
        "never, rarely, sometimes, often, usually, always",
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
        "bronze, silver, gold, platinum",
    )
]


def usual_order(levels: Sequence[str]) -> list[str]:
    """By a well-known scale that has all of the levels, or else as they are."""
    keys = {level: key_of(level).replace("_", " ") for level in levels}
    for scale in SCALES:
        if set(keys.values()) <= set(scale):
            return sorted(levels, key=lambda level: scale.index(keys[level]))
    return list(levels)
