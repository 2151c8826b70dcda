"""Distances that are sums over columns, added up a cache-sized tile of `others` at a time."""

import numpy as np

from clustering.arrays import Floats, Integers
from clustering.compiled import kernel

TILE_ROWS = 256


def add_differences(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, caps: Floats
) -> None:
    """totals[i, l] += the sum over columns of weight * min(|difference|, cap). NaN adds nothing.

    Level codes differ by 1 or more, so with a cap of 1 their difference is a mismatch.
    """
    _add_differences(totals, *(_plain(array, float) for array in (rows, others.T, weights, caps)))


def add_deltas(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, cells: Floats, sizes: list[int]
) -> None:
    """totals[i, l] += the sum over columns of weight * Delta[rows[i], others[l]].

    `cells` holds each column's square Delta in turn, row by row, and `sizes` their sides.
    """
    groups = _plain(rows, np.uint32), _plain(others.T, np.uint32)
    _add_deltas(totals, *groups, _plain(weights, float), _plain(cells, float), np.array(sizes, int))


def _plain(array: Floats, dtype: type) -> Floats:
    """Any other layout, or a stored model's read-only array, would compile the kernel again."""
    return np.require(array, dtype, ["C", "W"])


@kernel
def _add_differences(
    totals: Floats, rows: Floats, others: Floats, weights: Floats, caps: Floats
) -> None:
    for start in range(0, totals.shape[1], TILE_ROWS):
        for row in range(len(rows)):
            sums = totals[row, start : start + TILE_ROWS]
            for column in range(len(weights)):
                own, weight, cap = rows[row, column], weights[column], caps[column]
                theirs = others[column, start : start + TILE_ROWS]
                for at in range(len(sums)):
                    difference = abs(own - theirs[at])
                    difference = difference if difference > 0 else 0.0
                    sums[at] += weight * (difference if difference < cap else cap)


@kernel
def _add_deltas(
    totals: Floats,
    rows: Integers,
    others: Integers,
    weights: Floats,
    cells: Floats,
    sizes: Integers,
) -> None:
    # A level's distances to the tile are gathered when a row first needs them, and then reused.
    lines = np.empty((sizes.sum() + 1, TILE_ROWS))
    gathered_for = np.full(len(lines), -1)
    # Lines are added four at a time, to save stores. A last line of zeros pads the last four.
    lines[-1] = 0
    wanted = np.full((len(sizes) + 3) // 4 * 4, len(lines) - 1)
    for start in range(0, totals.shape[1], TILE_ROWS):
        for row in range(len(rows)):
            sums = totals[row, start : start + TILE_ROWS]
            first_line = first_cell = 0
            for column, size in enumerate(sizes):
                level = rows[row, column]
                line = wanted[column] = first_line + level
                if gathered_for[line] != start:
                    gathered_for[line] = start
                    delta = cells[first_cell + level * size :]
                    theirs = others[column, start:]
                    for at in range(len(sums)):
                        lines[line, at] = weights[column] * delta[theirs[at]]
                first_line += size
                first_cell += size * size
            for column in range(0, len(wanted), 4):
                a, b, c, d = wanted[column : column + 4]
                for at in range(len(sums)):
                    sums[at] += lines[a, at] + lines[b, at] + lines[c, at] + lines[d, at]
