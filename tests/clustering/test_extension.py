"""How a graph's eigenvectors reach rows that are not its nodes."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering import SpectralClustering
from tests.support.gallery import categories, mixed


@pytest.mark.parametrize("seed", range(3))
def test_a_row_beside_a_training_row_is_placed_beside_it(seed):
    frame = mixed(300, seed, separation=0.5)[0]
    fitted = SpectralClustering(3, distance="association").fit(frame)
    nudged = fitted.predict_details(frame.assign(x0=frame["x0"] + 0.01))
    assert np.mean(nudged.labels == fitted.labels_) >= 0.99
    np.testing.assert_allclose(nudged.embedding, fitted.embedding_, atol=0.03)


def test_a_nearly_empty_training_row_does_not_capture_the_rows_that_match_it():
    frame, truth = categories(800, seed=0, count=2, fidelity=0.7)
    frame = frame.assign(coin=np.where(frame.index % 2, "heads", "tails"))
    frame.loc[0, frame.columns != "coin"] = None
    fitted = SpectralClustering(2, distance="gower").fit(frame[:400])
    assert adjusted_rand_score(truth[400:], fitted.predict(frame[400:])) > 0.95
