import numpy as np
import pytest

from clustering.features.encoder import impute


def nearest(rows, donors, count):
    squares = np.nansum((rows[:, None] - donors) ** 2, axis=2)
    near = np.argsort(squares, axis=1, kind="stable")[:, :count]
    return near, np.take_along_axis(squares, near, axis=1)


def reference_impute(points, donors, n_donors, within):
    filled = points.copy()
    near, squares = nearest(points, donors, n_donors)
    for row, column in np.argwhere(np.isnan(points)):
        offered = donors[near[row][squares[row] < within], column]
        if not np.isnan(offered).all():
            filled[row, column] = np.nanmean(offered)
    return filled


@pytest.mark.parametrize("missing_in_donors", [0, 0.5])
@pytest.mark.parametrize(("n_donors", "within"), [(3, np.inf), (7, 0.3), (50, np.inf)])
def test_a_missing_cell_takes_the_mean_of_the_near_donors_that_have_it(
    missing_in_donors, n_donors, within
):
    rng = np.random.default_rng(0)
    points, donors = rng.normal(size=(60, 5)), rng.normal(size=(20, 5))
    points[rng.random(points.shape) < 0.3] = np.nan
    donors[rng.random(donors.shape) < missing_in_donors] = np.nan
    expected = reference_impute(points, donors, n_donors, within)
    impute(points, donors, n_donors, nearest, within)
    np.testing.assert_allclose(points, expected)
    assert np.isnan(points).any() or within == np.inf
