import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

from clustering.linalg.scaling import classical_scaling


@pytest.mark.parametrize("size", [30, 400])
@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_points_come_back_and_further_axes_are_zero(size, unit):
    points = unit * np.random.default_rng(0).normal(size=(size, 3))
    found, values = classical_scaling(cdist(points, points, "sqeuclidean"), 5)
    assert_allclose(pdist(found), pdist(points), atol=1e-9 * unit)
    assert_allclose(values[:3], np.linalg.eigvalsh(size * np.cov(points.T, bias=True))[::-1])
    assert not found[:, 3:].any()
    assert not values[3:].any()


@pytest.mark.parametrize("size", [30, 400])
def test_weights_act_as_repeated_items(size):
    rng = np.random.default_rng(0)
    points, copies = rng.normal(size=(size, 6)), rng.integers(3, size=size)
    squares, items = cdist(points, points, "cityblock"), np.repeat(np.arange(size), copies)
    weighted, values = classical_scaling(squares, 2, copies.astype(float))
    repeated, wanted = classical_scaling(squares[np.ix_(items, items)], 2)
    assert_allclose(values, wanted)
    assert_allclose(pdist(weighted[items]), pdist(repeated), atol=1e-5)
    assert weighted[copies == 0].all()


def test_a_repeated_eigenvalue_is_found_each_time():
    lattice = np.indices((11, 11, 11)).reshape(3, -1).T
    values = classical_scaling(cdist(lattice, lattice), 4)[1]
    assert_allclose(values[:3], values[0])
    assert values[3] < values[0] / 2
