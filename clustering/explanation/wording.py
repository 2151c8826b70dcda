"""Values and reasons as a person would say them."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from clustering.data.column_types import COLUMN_TYPES, Field

DAY_SECONDS = 86_400
LONGEST_NAME = 48
# "Mostly" is said of a share above this; a smaller one that stands out is "often".
MOSTLY = 0.6
LARGE_NUMBERS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
TRAITS = {"high": "high", "low": "low", "middle": "mid-range"}
DATE_TRAITS = {"high": "late", "low": "early", "middle": "mid-period"}


def cell(field: Field, value: float) -> float | str | None:
    """A value of a column in the user's terms: a number, a level's name or an ISO 8601 date."""
    if math.isnan(value) or (field.levels and value < 0):
        return None
    return field.column_type.show(field, value)


def spoken(value: float | str | None, spread: float = 0.0) -> str:
    """A value for a sentence: three digits, or as many as tell apart values `spread` apart."""
    if value is None:
        return "missing"
    if isinstance(value, str):
        return shortened(value)
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.3g}"
    for size, word in LARGE_NUMBERS:
        if abs(value) >= size:
            return f"{spoken(value / size, spread / size)} {word}"
    scale = min(abs(value) / 100, spread / 10 or math.inf)
    text = f"{value:,.{min(max(-math.floor(math.log10(scale)), 0), 12)}f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    # Four digits read well without a comma, and may be a year.
    return text.replace(",", "") if abs(value) < 10_000 else text


def shortened(text: str, most: int = LONGEST_NAME) -> str:
    """One line. The middle goes, since long names such as a survey's often begin alike."""
    text, end = " ".join(text.split()), most // 2
    return text if len(text) <= most else f"{text[: most - end - 1]}…{text[-end:]}"


def percent(share: float) -> str:
    """Never 0% of some, nor 100% of not all."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def phrase(reason: dict[str, Any], spread: float, always: Callable[[], bool]) -> str:
    """A reason in a few words. `spread` is the range of the column's usual values.

    `always` is asked whether what holds for every sampled row holds for all of them.
    """
    name, trait, own = shortened(reason["column"]), reason["trait"], reason["cluster"]
    if trait == "missing":
        return f"{name} {_how_often(own['missing'], 'missing', always)}"
    if trait == "present":
        return f"{name} {_how_often(1 - own['missing'], 'filled in', always)}"
    if trait == "levels":
        share, levels = sum(own["levels"].values()), [shortened(level) for level in own["levels"]]
        return f"{name} {_how_often(share, joined(levels, 'or'), always)}"
    if trait == "rare_levels":
        return f"{name} spread over rare values"
    if trait == "extremes":
        return f"{name} at either extreme"
    column_type = COLUMN_TYPES[reason["type"]]
    if column_type.is_time:
        return f"{name} {DATE_TRAITS[trait]} (around {spoken_date(own['median'], spread)})"
    mean = own.get("mean", own["median"])
    if trait != "middle" and mean != own["median"] == reason["overall"]["median"]:
        # Mostly one value, such as zero, in and out of the cluster: the median says nothing.
        return f"{TRAITS[trait]} {name} (mean {spoken(mean, spread)})"
    word = "around" if column_type.is_number else "typically"
    return f"{TRAITS[trait]} {name} ({word} {spoken(own['median'], spread)})"


def sentence(reasons: Sequence[dict[str, Any]]) -> str:
    if not reasons:
        return "No single column sets these rows apart."
    text = joined([reason["text"] for reason in reasons], "and")
    # A column's name keeps its own case.
    opens_with_name = reasons[0]["trait"] not in TRAITS or COLUMN_TYPES[reasons[0]["type"]].is_time
    return f"{text if opens_with_name else text[0].upper() + text[1:]}."


def joined(parts: Sequence[str], word: str) -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else parts[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _how_often(share: float, what: str, always: Callable[[], bool]) -> str:
    # Shares are rounded to six places, so those of all a cluster's levels may not sum to 1.
    if share > 1 - 1e-5:
        return f"always {what}" if always() else f"nearly always {what}"
    return f"{'mostly' if share > MOSTLY else 'often'} {what} ({percent(share)})"


def spoken_date(iso: str, spread: float) -> str:
    moment = datetime.fromisoformat(iso)
    if spread > 365 * DAY_SECONDS:
        return f"{moment:%b %Y}"
    return f"{moment.day} {moment:%b %Y}" + (f" {moment:%H:%M}" if spread < 7 * DAY_SECONDS else "")
