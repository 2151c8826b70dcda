"""Fitted metrics from DataFrames, and slow, plain twins of the fast routines."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from clustering.data.columns import match_rows
from clustering.distances.fit import describe_levels
from clustering.spectral.weight_search import fit_spectral_metric
from tests.support.core import spectral_options, table_of

# With these, `association` gives a lone block's distance as it is published.
PLAIN = {"distance": "association", "scale_blocks": False, "interaction": False}


class Fitted:
    def __init__(self, frame, **options):
        self.table = table_of(frame, **options)
        self.metric = fit_spectral_metric(
            self.table, spectral_options(**options), np.random.default_rng(0)
        )
        self.points = self.metric.encode(self.table)

    def matrix(self):
        squares = self.metric.pairwise(self.points)
        return np.sqrt(squares, out=squares)

    def encode(self, frame):
        cells = pa.Table.from_pandas(frame, preserve_index=False)
        return self.metric.encode(match_rows(cells, self.table.fields).table)

    def to_training(self, frame):
        return self.metric.between(self.encode(frame), self.points)

    def findings(self):
        return describe_levels(self.metric, self.table.fields)

    def delta(self, name):
        return np.array(self.findings()[name]["delta"]["matrix"])


def distances(frame, **options):
    return Fitted(frame, **options).matrix()


def with_gaps(frame, share, seed):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def plain_tvd(frame, name):
    halves = []
    for other in frame.columns.drop(name):
        given = pd.crosstab(frame[name], frame[other], normalize="index").to_numpy()
        halves.append(np.abs(given[:, None] - given).sum(axis=2) / 2)
    return np.mean(halves, axis=0)


def plain_phi(matrix, groups, prop_nn, prior_corrected, tie_credit=(0.5, 0.5)):
    """`tie_credit` is what a tied vote earns a row of the earlier level, and of the later."""
    phi = np.zeros((groups.max() + 1,) * 2)
    for a, b in combinations(range(len(phi)), 2):
        rows = np.flatnonzero((groups == a) | (groups == b))
        voters = max(1, int(prop_nn * (len(rows) - 1)))
        recalls = 0
        for level, credit in zip((a, b), tie_credit, strict=True):
            own = np.flatnonzero(groups == level)
            needed = Fraction(len(own), len(rows)) if prior_corrected else Fraction(1, 2)
            for row in own:
                others = rows[rows != row]
                nearest = others[np.argsort(matrix[row, others], kind="stable")[:voters]]
                share = Fraction(int(np.sum(groups[nearest] == level)), voters)
                recalls += (credit if share == needed else share > needed) / len(own)
        phi[a, b] = phi[b, a] = max(0, recalls - 1)
    return phi


def plain_gower(frame, weights):
    totals = shared = 0
    for name, column in frame.items():
        present = column.notna().to_numpy()
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy()
            gaps = np.abs(values[:, None] - values) / (column.max() - column.min())
        else:
            codes = pd.factorize(column)[0]
            gaps = codes[:, None] != codes
        counted = weights.get(name, 1) * np.outer(present, present)
        totals, shared = totals + counted * np.nan_to_num(gaps), shared + counted
    return totals / shared
