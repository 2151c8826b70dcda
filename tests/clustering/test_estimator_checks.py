"""scikit-learn's own checks. They feed rows of features, so each estimator is given that kind."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from clustering import (
    ConsensusClustering,
    CorrelationClustering,
    PairwiseMatrix,
    SpectralClustering,
    SpectralEmbedding,
)

ESTIMATORS = [
    SpectralClustering(),
    SpectralClustering(3, distance="gower"),
    SpectralEmbedding(),
    PairwiseMatrix(),
    CorrelationClustering(kind="table", threshold=0.3, exact_seconds=0),
    ConsensusClustering(kind="table", n_runs=3),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learn_accepts_the_estimator(estimator):
    outcomes = check_estimator(estimator, on_skip=None, on_fail=None)
    unpassed = {o["check_name"]: repr(o["exception"]) for o in outcomes if o["status"] != "passed"}
    # This one runs only if SciPy was imported with its array API switched on.
    assert "SCIPY_ARRAY_API" in unpassed.pop("check_array_api_input", "SCIPY_ARRAY_API")
    assert not unpassed
    assert len(outcomes) > 30
