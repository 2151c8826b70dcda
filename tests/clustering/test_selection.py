"""The choice among candidates, and the test for structure, on scores alone."""

from math import inf
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.spectral.diagnostics import _has_structure
from clustering.spectral.evidence import Evidence
from clustering.spectral.selection import Candidate, Scores, select


def candidate(n_clusters, decisive=False, **scores):
    return Candidate(
        n_clusters=n_clusters,
        labels=None,
        scores=Scores(**scores),
        partition=SimpleNamespace(spectrum=SimpleNamespace(graph=None)),
        evidence=Evidence("eigengap", {}, decisive),
    )


CHOICES = {
    "a tie goes to the first": ([candidate(3), candidate(3), candidate(5)], 0),
    "the best fit at one k": ([candidate(3, fit=1), candidate(3, fit=2)], 1),
    "the best fit across k": ([candidate(9, fit=1), candidate(2, fit=2)], 1),
    "a somewhat cheaper cut loses": ([candidate(3, cut=0.2), candidate(3, cut=0.11)], 0),
    "a far cheaper cut wins": ([candidate(3, fit=9, cut=0.2), candidate(3, cut=0.09)], 1),
    "two free cuts tie": ([candidate(3, cut=0), candidate(3, cut=0)], 0),
    "cuts are not compared across k": ([candidate(6, cut=1), candidate(2, cut=0)], 0),
    "separated beats a better fit": ([candidate(9, fit=5), candidate(2, separated=True)], 1),
    "the finest separated": (
        [candidate(2, fit=5, separated=True), candidate(4, separated=True), candidate(7)],
        1,
    ),
    "only a winner's separation counts": (
        [candidate(5), candidate(2, cut=0.1), candidate(2, cut=0.1, separated=True)],
        0,
    ),
    "spurious loses to anything": (
        [candidate(3, cut=0, separated=True, spurious=True), candidate(3, fit=-inf, cut=1)],
        1,
    ),
    "if all are spurious, one is still chosen": (
        [candidate(3, spurious=True), candidate(4, fit=1, spurious=True)],
        1,
    ),
}


@pytest.mark.parametrize("case", CHOICES)
def test_the_choice(case):
    candidates, expected = CHOICES[case]
    assert select(candidates) is candidates[expected]


@given(st.integers(0, 10**6))
def test_order_decides_only_ties(seed):
    rng = np.random.default_rng(seed)
    candidates = [
        candidate(k, fit=fit, cut=cut, separated=separated < 0.3, spurious=spurious < 0.3)
        for k, (fit, cut, separated, spurious) in zip(
            rng.integers(2, 5, 8), rng.random((8, 4)), strict=True
        )
    ]
    assert select([candidates[at] for at in rng.permutation(8)]) is select(candidates)


@pytest.mark.parametrize(
    ("chosen", "rival_cut", "isolation", "expected"),
    [
        ({"separated": True, "gain": -1}, 1, None, True),
        ({"decisive": True, "gain": -1}, 1, None, True),
        ({"gain": 0.5}, 1, None, True),
        ({"gain": 0.1}, 1, None, None),
        ({"gain": -0.1}, 1, None, False),
        ({}, 1, None, None),
        ({"gain": 0.1}, 6, None, True),
        ({"gain": 0.1}, 3, [0.9, 0.9], True),
        ({"gain": 0.1}, 3, [0.9, 0.7], False),
    ],
)
def test_whether_there_is_structure(chosen, rival_cut, isolation, expected):
    candidates = [candidate(2, cut=1, **chosen), candidate(2, cut=rival_cut)]
    isolation = isolation and np.array(isolation)
    assert _has_structure(candidates[0], candidates, isolation) is expected
