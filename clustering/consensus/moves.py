"""One sweep of moves with the number of clusters free, in time linear in the number of votes.

What moves is a unit: a row, a whole cluster, or a piece of one. Each unit applies to the one
cluster that its votes most point to. Clusters are then opened one at a time, so that only one
cluster's counts are ever held, however many clusters and labels there are.
"""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel
from clustering.consensus.votes import Votes, count_in, members_of
from clustering.correlation.evidence import Index, group_by
from clustering.correlation.network import renumbered
from clustering.parallel import blocks, parallel_map

# A smaller gain than this share of a move's worth is rounding.
ROUNDING = 1e-12
CHOOSING_UNITS = 65_536


def move_freely(
    votes: Votes, labels: Integers, units: Integers, rng: np.random.Generator
) -> Integers:
    """New labels. They may cost more, since a unit does not see who has just left its cluster."""
    count = int(labels.max()) + 1
    # Luck lets a cluster that has nearly the most of a code be applied to as well.
    luck = rng.uniform(0.5, 1, count)
    among, within = parallel_map(lambda given: votes.support(*given), [(labels, luck), (units,)])
    inner = np.bincount(units, within.pull)
    held = np.bincount(units, among.pull) - inner
    homes = np.empty(len(inner), Index)
    homes[units] = labels
    spans, rows = members_of(units)

    def choose(some: slice) -> Integers:
        return _choose(*votes.arrays, spans[some.start :], rows, homes[some], among.leaders, count)

    choices = np.concatenate(parallel_map(choose, blocks(len(homes), max(CHOOSING_UNITS, count))))
    residents, applicants = group_by(homes, count), group_by(choices, count + 1)
    _admit(*votes.arrays, spans, rows, *residents, *applicants, inner, held, homes)
    return renumbered(homes.take(units))[0]


@kernel
def _choose(
    codes: Integers,
    sample_weight: Floats,
    code_weights: Floats,
    spans: Integers,
    rows: Integers,
    homes: Integers,
    leaders: Integers,
    count: int,
) -> Integers:
    """For each unit, the other cluster that leads in most of its codes, or else `count`."""
    choices, scores = np.empty(len(homes), Index), np.zeros(count)
    for unit in range(len(homes)):
        choices[unit], best = count, 0.0
        scores[homes[unit]] = -np.inf
        for at in range(spans[unit], spans[unit + 1]):
            for column in range(codes.shape[1]):
                code = codes[rows[at], column]
                scores[leaders[code]] += sample_weight[rows[at]] * code_weights[code]
        for at in range(spans[unit], spans[unit + 1]):
            for column in range(codes.shape[1]):
                leader = leaders[codes[rows[at], column]]
                if scores[leader] > best:
                    choices[unit], best = leader, scores[leader]
                scores[leader] = 0
        scores[homes[unit]] = 0
    return choices


@kernel
def _worth(
    codes: Integers,
    sample_weight: Floats,
    code_weights: Floats,
    rows: Integers,
    counts: Floats,
    size: float,
) -> float:
    """What `rows` gain by their pairs with the `size` items that are in `counts`."""
    worth = 0.0
    for row in rows:
        each = 0.0
        for column in range(codes.shape[1]):
            code = codes[row, column]
            each += code_weights[code] * (2 * counts[code] + counts[column] - size)
        worth += sample_weight[row] * each
    return worth


@kernel
def _admit(
    codes: Integers,
    sample_weight: Floats,
    code_weights: Floats,
    spans: Integers,
    rows: Integers,
    resident_spans: Integers,
    residents: Integers,
    applicant_spans: Integers,
    applicants: Integers,
    inner: Floats,
    held: Floats,
    homes: Integers,
) -> None:
    """Each cluster takes the applicants that gain by it, and lets go the residents that lose.

    `inner` is a unit's worth to itself, and `held` its worth to the rest of its cluster.
    """
    count, counts = len(resident_spans) - 1, np.zeros(len(code_weights))
    for cluster in range(count):
        own = residents[resident_spans[cluster] : resident_spans[cluster + 1]]
        applied = applicants[applicant_spans[cluster] : applicant_spans[cluster + 1]]
        size, changed = 0.0, False
        for unit in own:
            if homes[unit] == cluster:
                size += count_in(
                    codes, sample_weight, rows[spans[unit] : spans[unit + 1]], 1.0, counts
                )
            changed |= homes[unit] != cluster or held[unit] < 0
        for unit in applied:
            moving = rows[spans[unit] : spans[unit + 1]]
            worth = _worth(codes, sample_weight, code_weights, moving, counts, size)
            if worth * (1 - ROUNDING) > max(held[unit], 0.0):
                homes[unit], changed = cluster, True
                size += count_in(codes, sample_weight, moving, 1.0, counts)
        for unit in own:
            if changed and homes[unit] == cluster:
                moving = rows[spans[unit] : spans[unit + 1]]
                held[unit] = (
                    _worth(codes, sample_weight, code_weights, moving, counts, size) - inner[unit]
                )
                if held[unit] < -ROUNDING * inner[unit]:
                    homes[unit] = count + unit
                    size += count_in(codes, sample_weight, moving, -1.0, counts)
        if len(counts) < size:
            for code in range(len(counts)):
                counts[code] = 0
            continue
        for units in (own, applied):
            for unit in units:
                if homes[unit] == cluster:
                    count_in(
                        codes, sample_weight, rows[spans[unit] : spans[unit + 1]], -1.0, counts
                    )
