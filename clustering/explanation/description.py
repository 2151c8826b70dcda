"""Which of a cluster's reasons make its one-line description."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustering.explanation.profile import Profile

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
    about: dict[str, Any]
    # Its column's place in the profile, and the bins that its words cover.
    column: int
    bins: list[int]


def most_telling(profile: Profile, label: int, reasons: list[Reason]) -> list[dict[str, Any]]:
    """Each in turn is the best at ruling out the other rows that those before it still fit.

    The strongest reasons are often one fact told three times, and fit a neighbouring cluster too.
    """
    least = WORTH_MENTION * max((reason.about["separation"] for reason in reasons), default=0)
    reasons = [reason for reason in reasons if reason.about["separation"] >= least]
    covered = np.zeros((len(reasons), profile.shares.shape[2]))
    for line, reason in zip(covered, reasons, strict=True):
        line[reason.bins] = 1
    columns = [reason.column for reason in reasons]
    rows = slice(None, None, len(profile.sample.rows) // COMPARED_ROWS + 1)
    fits = np.take_along_axis(covered, profile.bins[columns, rows], 1)
    own = (covered * profile.shares[columns, label]).sum(1)
    labels = profile.sample.labels[rows]
    others = profile.sample.weights[labels] * (labels != label)
    worth = [MID_RANGE_DISCOUNT if reason.about["trait"] == "middle" else 1 for reason in reasons]
    chosen: list[int] = []
    for _ in reasons[:DESCRIBED_REASONS]:
        strength = worth * (own - fits @ others / (others.sum() or 1))
        strength[chosen] = -np.inf
        chosen.append(int(strength.argmax()))
        others *= np.maximum(fits[chosen[-1]], RULED_OUT)
    return [reasons[at].about for at in chosen]
