import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE, trustworthiness

from worker.report.layout import lay_out, squared_distances


def laid_out(points):
    return lay_out(squared_distances(points), np.random.default_rng(0))


def test_the_map_keeps_neighbours_as_well_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 3, (5, 8))[np.arange(250) % 5] + rng.normal(size=(250, 8))
    reference = TSNE(perplexity=45, method="exact", max_iter=400, random_state=0).fit_transform(
        points
    )
    assert trustworthiness(points, laid_out(points)) > trustworthiness(points, reference) - 0.02


def test_equal_rows_get_room_and_stay_with_their_copies():
    labels = np.repeat([0, 1, 2], 150)
    places = laid_out(np.eye(3)[labels])
    between = cdist(places, places) + np.diag(np.full(450, np.inf))
    assert (labels[between.argmin(1)] == labels).all()
    assert places[labels == 0].std(0).min() > 0.03 * places.std()


@pytest.mark.parametrize("count", [1, 2, 3, 4, 15, 16, 40])
@pytest.mark.parametrize("unit", [0, 1e-200, 1, 1e150])
def test_a_few_items_in_any_units_have_places(count, unit, caplog):
    places = laid_out(unit * np.random.default_rng(count).random((count, 3)))
    assert places.shape == (count, 2)
    assert np.isfinite(places).all()
    assert not caplog.records


FORKED = """
import multiprocessing, numpy as np
from worker.report.layout import lay_out, squared_distances
squared = squared_distances(np.random.default_rng(0).random((200, 3)))
here = lay_out(squared, np.random.default_rng(0))
with multiprocessing.get_context("fork").Pool(1) as pool:
    there = pool.apply_async(lay_out, (squared, np.random.default_rng(0))).get(60)
np.testing.assert_array_equal(here, there)
"""


def test_a_process_forked_after_one_map_draws_the_same_map():
    assert subprocess.run([sys.executable, "-c", FORKED], timeout=120).returncode == 0
