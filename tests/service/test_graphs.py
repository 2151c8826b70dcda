"""Graphs and matrices through the real service and the command line."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari

from tests.support import gallery, graphs
from tests.support.service import FIEDLER

FRAME, RINGS = gallery.rings(100, 0)
MATRICES = {
    "distances": cdist(FRAME, FRAME),
    "similarities": graphs.gaussian(FRAME, 1),
    "kernel": (FRAME @ FRAME.T).to_numpy(),
}


@pytest.mark.parametrize("kind", MATRICES)
def test_two_rings_come_apart_with_no_options(service, kind):
    job = service.run(MATRICES[kind].tolist(), kind=kind)
    result = service.output(job, "result")
    assert ari(RINGS, service.output(job, "labels")["labels"]) == 1
    assert result["affinity"]["graph"] == "neighbours"
    assert result["eigenvalues"][1] == 0


def test_the_command_gives_a_graph_the_labels_of_the_service(service, tmp_path):
    weights, truth = graphs.communities((4, 2, 1), 700, 16, 0, mixing=0.1)
    source, target = tmp_path / "edges.csv", tmp_path / "labels.csv"
    source.write_bytes(gallery.as_csv(graphs.edge_frame(weights)))
    subprocess.run([FIEDLER, "cluster", source, "--kind", "edges", "-o", target], check=True)
    rows = pd.read_csv(target)
    served = service.output(service.run(source.read_bytes(), kind="edges"), "labels")
    assert rows["label"].tolist() == served["labels"]
    assert ari(truth[rows["id"]], rows["label"]) == 1


def test_commute_coordinates_have_the_commute_times(service):
    edges = [["a", "b"], ["b", "c"]]
    times = service.output(service.run(edges, method="distances", kind="edges"), "matrix")
    assert times["ids"] == ["a", "b", "c"]
    np.testing.assert_allclose(times["matrix"], [[0, 4, 8], [4, 0, 4], [8, 4, 0]])
    job = service.run(edges, method="embedding", kind="edges", embedding="commute_time")
    points = service.output(job, "embedding")["embedding"]
    np.testing.assert_allclose(cdist(points, points, "sqeuclidean"), times["matrix"])


def test_a_negative_similarity_is_named_with_the_method_for_it(service):
    problem = service.problem([[1, -1], [-1, 1]], kind="similarities")
    assert problem["status"] == 422
    assert "row 1, column 2 is -1" in problem["detail"]
    assert "correlation" in problem["detail"]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("edges", {"bandwidth": 1}),
        ("similarities", {"graph": "dense"}),
        ("distances", {"adapt": False}),
        ("distances", {"n_neighbours": 5}),
        ("kernel", {"squared": True}),
        ("kernel", {"distance": "gower"}),
        ("edges", {"symmetrise": True}),
    ],
)
def test_an_option_that_would_be_ignored_is_refused_at_submission(service, kind, options):
    answer = service.submit([[0, 1], [1, 0]], kind=kind, **options)
    assert answer.status_code == 422
    assert f"{next(iter(options))} would be ignored" in answer.json()["detail"]


def test_a_matrix_too_large_to_return_is_refused_with_the_limit(service):
    problem = service.problem([[row] for row in range(5001)], method="distances")
    assert problem["status"] == 413
    assert "5,000" in problem["detail"]
