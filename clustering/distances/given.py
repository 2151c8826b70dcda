"""A Delta that the caller gave, laid over the levels that the table has."""

from typing import Any

import numpy as np

from clustering.arrays import Floats
from clustering.data.categories import MISSING
from clustering.data.table import Field
from clustering.distances.deltas import with_unseen
from clustering.errors import OptionError
from clustering.features.levels import Levels
from clustering.reporting import listing


def given_delta(block: dict[str, Any], field: Field, levels: Levels, shares: Floats) -> Floats:
    """The block in the order of the groups. Missing cells that it does not name count as unseen."""
    places = {level: at for at, level in enumerate(block["levels"])}
    names = levels.names(field)
    unnamed_gaps = levels.lookup[MISSING] < levels.count and names[-1] not in places
    if unnamed_gaps:
        names.pop()
    if absent := [name for name in names if name not in places]:
        raise OptionError(
            "invalid_option",
            f"delta_blocks: the block of {field.name!r} lacks the levels {listing(absent)}.",
        )
    order = [places[name] for name in names]
    delta = np.array(block["matrix"])[np.ix_(order, order)]
    delta = (delta + delta.T) / 2
    return with_unseen(delta, shares[:-1] / shares[:-1].sum()) if unnamed_gaps else delta
