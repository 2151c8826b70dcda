"""Square matrices as input: the reference spectra, and what is refused or caught."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score as ari

from clustering.errors import InputError
from clustering.estimators.inputs import read_input
from clustering.graph.adjacency import given_graph
from clustering.options.spectral import SpectralOptions
from tests.support import gallery, graphs
from tests.support.core import (
    CLOSE,
    codes_of,
    labels_of,
    reference,
    reference_frame,
    run,
    spectral_on,
)

SPECTRAL = reference("spectral")
POINTS, TRUTH = graphs.blobs(60, 3, 4, 0)
DISTANCES, SIMILARITIES = cdist(POINTS, POINTS), graphs.gaussian(POINTS, 3)
MAHALANOBIS = {"distance": "association", "scale_blocks": False, "graph": "dense"}


def numbers_of_mixed40():
    return reference_frame("mixed40.csv").select_dtypes("number")


def test_a_fixed_sigma_gives_the_reference_embedding_and_labels():
    case, numbers = SPECTRAL["fixed_sigma"], numbers_of_mixed40()
    distances = squareform(pdist(numbers, "mahalanobis")).tolist()
    output = run(distances, kind="distances", graph="dense", bandwidth=1, n_clusters=3)
    embedding, expected = output.arrays["embedding"], np.array(case["embedding_row_normalised"])
    # The embedding is stored in single precision.
    np.testing.assert_allclose(embedding @ embedding.T, expected @ expected.T, atol=1e-6)
    assert ari(case["labels"], output.rows["label"]) == 1
    request = {"bandwidth": 1, "graph": "dense", "laplacian": "symmetric", "n_dimensions": "all"}
    whole = run(distances, "embedding", "distances", **request)
    np.testing.assert_allclose(whole.summary["eigenvalues"], case["laplacian_eigenvalues"], **CLOSE)
    # The one direction that an eigenmap leaves out is that of the square roots of the degrees.
    left_out = 1 - np.square(whole.arrays["embedding"]).sum(axis=1)
    np.testing.assert_allclose(left_out * sum(case["degrees"]), case["degrees"], **CLOSE)
    leading = np.column_stack([np.sqrt(left_out), whole.arrays["embedding"][:, :2]])
    leading /= np.linalg.norm(leading, axis=1, keepdims=True)
    np.testing.assert_allclose(leading @ leading.T, expected @ expected.T, **CLOSE)


@pytest.mark.parametrize(
    ("rule", "sigma", "spectrum"),
    [
        ("median", "sigma_median", "laplacian_eigenvalues_median"),
        ("neighbour_20", "sigma_20th_neighbour", None),
        ("self_tuning", None, "laplacian_eigenvalues_self_tuning"),
    ],
)
def test_each_bandwidth_rule_matches_the_reference(rule, sigma, spectrum):
    case, request = SPECTRAL["bandwidths"], MAHALANOBIS | {"bandwidth": rule, "n_dimensions": "all"}
    summary = run(numbers_of_mixed40(), "embedding", **request).summary
    if sigma:
        np.testing.assert_allclose(summary["affinity"]["sigma"], case[sigma], **CLOSE)
    if spectrum:
        np.testing.assert_allclose(summary["eigenvalues"], case[spectrum], **CLOSE)


def test_the_published_distance_ends_in_the_reference_clusters():
    (case,) = (c for c in SPECTRAL["end_to_end"] if c["distance"] == "mahalanobis_tvd_interaction")
    request = MAHALANOBIS | {"categorical_weight": 0.5, "bandwidth": case["affinity"]}
    output = run(reference_frame(case["input"]), n_clusters=case["k"], refine=False, **request)
    assert ari(case["labels"], output.rows["label"]) == 1
    values = case["laplacian_eigenvalues"][: case["k"] + 1]
    np.testing.assert_allclose(output.summary["eigenvalues"], values, **CLOSE)


@pytest.mark.parametrize("unit", [1e-140, 0.01, 1, 100, 1e140])
def test_two_rings_come_apart_with_no_options_in_any_unit(unit):
    frame, truth = gallery.rings(100, 0)
    distances = unit * cdist(frame, frame)
    assert ari(truth, labels_of(distances.tolist(), kind="distances")) == 1
    assert ari(truth, labels_of((frame @ frame.T * unit).to_numpy().tolist(), kind="kernel")) == 1


def test_blobs_in_500_dimensions_do_not_underflow():
    points, truth = graphs.blobs(90, 3, 500, 0, 1)
    assert ari(truth, labels_of(cdist(points, points).tolist(), kind="distances")) == 1


def test_a_large_matrix_goes_through_landmarks_and_is_left_as_it_was():
    points, truth = graphs.blobs(2400, 4, 6, 0)
    for kind, matrix in (
        ("distances", cdist(points, points)),
        ("similarities", graphs.gaussian(points, 3)),
    ):
        matrix.flags.writeable = False
        assert ari(truth, spectral_on(matrix, kind, n_clusters=4).labels) > 0.99


def test_equal_items_share_a_label_and_a_place():
    points = np.vstack([POINTS, np.repeat(POINTS[:2], 15, axis=0)])
    output = run(cdist(points, points).tolist(), kind="distances", n_clusters=3)
    assert ari([*TRUTH, *np.repeat(TRUTH[:2], 15)], output.rows["label"]) == 1
    assert len(np.unique(output.arrays["embedding"][60:], axis=0)) == 2


def test_the_identity_gives_the_same_embedding_every_time():
    request = {"kind": "similarities", "n_clusters": 2}
    first, *others = (run(np.eye(4).tolist(), **request) for _ in range(10))
    for other in others:
        np.testing.assert_array_equal(other.arrays["embedding"], first.arrays["embedding"])
        assert other.rows == first.rows


def test_row_names_become_ids():
    names = [f"item {at}" for at in range(60)]
    content = pd.DataFrame(DISTANCES, names, names).to_csv().encode()
    assert run(content, kind="distances").rows["id"].to_pylist() == names


def changed(matrix, value, both=True):
    matrix = matrix.copy()
    matrix[1, 4] = value
    matrix[4, 1] = value if both else matrix[4, 1]
    return matrix


@pytest.mark.parametrize(
    ("kind", "matrix", "code", "words"),
    [
        ("distances", DISTANCES[:50], "matrix_not_square", "50 by 60"),
        ("kernel", changed(SIMILARITIES, np.nan), "invalid_cell", "row 2, column 5"),
        ("distances", changed(DISTANCES, 9, False), "asymmetric_matrix", "row 2, column 5 is 9"),
        ("distances", changed(DISTANCES, -1), "negative_distance", "row 2, column 5 is -1"),
        ("distances", DISTANCES + np.diag(np.arange(60) == 2), "nonzero_diagonal", "row 3"),
        ("distances", SIMILARITIES, "looks_like_similarities", "'similarities'"),
        ("kernel", DISTANCES, "looks_like_distances", "'distances'"),
        ("kernel", changed(SIMILARITIES, 2), "not_a_kernel", "row 2, column 5 is 2"),
        ("similarities", changed(SIMILARITIES, -1), "negative_similarity", "5 is -1.*correlation"),
        ("similarities", np.triu(np.ones((5, 5))), "asymmetric_matrix", "symmetrise"),
    ],
)
def test_a_faulty_matrix_is_refused_with_the_cell_named(kind, matrix, code, words):
    for form in (np.asarray, sparse.csr_array) if kind == "similarities" else (np.asarray,):
        with pytest.raises(InputError, match=words) as refusal:
            spectral_on(form(matrix), kind)
        assert refusal.value.code == code


def test_a_zero_diagonal_does_not_hide_a_swapped_kind():
    hollow = SIMILARITIES - np.eye(60)
    bipartite = np.add.outer(np.arange(60), np.arange(60)) % 2
    for matrix, kind, codes in (
        (DISTANCES, "similarities", {"looks_like_distances"}),
        (hollow, "distances", {"looks_like_similarities"}),
        (DISTANCES, "distances", set()),
        (hollow, "similarities", set()),
        (bipartite, "similarities", set()),
    ):
        found = codes_of(run(matrix.tolist(), kind=kind, n_clusters=3))
        assert {code for code in found if code.startswith("looks")} == codes


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rounding_is_averaged_and_more_only_when_asked(form):
    noise = np.random.default_rng(0).random((60, 60))
    for matrix, asked in (
        (SIMILARITIES + 1e-6 * noise, None),
        ((SIMILARITIES + 1e-4 * noise).round(3), None),
        (SIMILARITIES + 0.2 * noise, True),
    ):
        options = SpectralOptions.load({"symmetrise": asked}, "similarities")
        weights = sparse.csr_array(
            given_graph(read_input(form(matrix), options), options)[0].weights
        ).toarray()
        np.testing.assert_allclose(weights, (matrix + matrix.T) / 2 * (1 - np.eye(60)))


@pytest.mark.parametrize("method", ["spectral", "embedding", "distances"])
def test_degenerate_inputs_get_an_answer_or_a_coded_refusal(method):
    matrices = [[[0]], [[1]], [[0, 0], [0, 0]], [[0, 1], [1, 0]], [[1, 1], [1, 1]]]
    matrices += [(unit * (1 - np.eye(7))).tolist() for unit in (1e-320, 1e-200, 1, 1e150)]
    inputs = [(kind, m) for kind in ("distances", "kernel", "similarities") for m in matrices]
    inputs += [("edges", edges) for edges in ([["a", "a"]], [["a", "b"]], [["a", "b", 0]])]
    inputs += [("edges", [["a", "b", 1e-320], ["b", "c", 1e150]]), ("table", b"x,y\n1,a\n1,a\n")]
    variants = [{"embedding": name} for name in ("eigenmap", "commute_time", "euclidean")]
    answers = 0
    for kind, data in inputs:
        for options in variants if method == "embedding" else [{}]:
            try:
                output = run(data, method, kind, **options)
            except InputError:
                continue
            json.dumps(output.summary, allow_nan=False)
            assert all(np.isfinite(array).all() for array in output.arrays.values())
            answers += 1
    assert answers >= 14


@pytest.mark.parametrize("order", "CF")
def test_an_npy_matrix_has_its_cells_named_as_saved(order):
    matrix, file = np.ones((4, 4), order=order), io.BytesIO()
    matrix[0, 2] = np.nan
    np.save(file, matrix)
    with pytest.raises(InputError, match="row 1, column 3"):
        run(file.getvalue(), kind="similarities")
