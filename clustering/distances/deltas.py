"""Delta: the distances between the levels of one categorical column."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from clustering.arrays import Floats, Integers


def matching(count: int) -> Floats:
    return 1 - np.eye(count)


def crosstab(groups: Integers, others: Integers) -> Floats:
    """How many rows have each pair of values."""
    height, width = int(groups.max()) + 1, int(others.max()) + 1
    return np.bincount(groups * width + others, minlength=height * width).reshape(height, width)


def total_variation(groups: Integers, others: Sequence[Integers]) -> Floats:
    """How differently the other columns are distributed at two levels (Le and Ho 2005).

    The mean over `others` of half the L1 distance between their conditional distributions.
    With nothing to associate the column with, its levels simply match or do not.
    """
    if not others:
        return matching(int(groups.max()) + 1)
    joint = np.hstack([crosstab(groups, other) for other in others])
    profiles = joint / joint.sum(axis=1, keepdims=True)
    return cdist(profiles, profiles, "cityblock") / 2


def with_unseen(delta: Floats, shares: Floats) -> Floats:
    """Add a last level for unseen values: as far from each level as the average row is."""
    average = delta @ shares
    return np.block([[delta, average[:, None]], [average, 0]])
