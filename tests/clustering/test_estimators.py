import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clustering import (
    CorrelationClustering,
    SpectralClustering,
    use_threads,
)
from clustering.errors import InputError, LimitError, OptionError
from clustering.methods import METHODS
from tests.support.core import run
from tests.support.gallery import mixed
from tests.support.inputs import (
    DISTANCES,
    ESTIMATORS,
    FRAME,
    KERNEL,
    NAMES,
    POINTS,
    RING,
    TRUTH,
    edge_list,
    request_for,
)

NUMBERS = FRAME.filter(like="x")


def same_partition(labels, others):
    return adjusted_rand_score(labels, others) == 1


@pytest.mark.parametrize(
    ("method", "kind"), [(name, kind) for name in METHODS for kind in METHODS[name].kinds]
)
def test_an_estimator_gives_what_a_job_gives(method, kind):
    data, options = request_for(method, kind)
    fitted = ESTIMATORS[method](kind=kind, **options).fit(data)
    sent = data.tolist() if isinstance(data, np.ndarray) else data.to_csv(index=False).encode()
    output = run(sent, method, kind, **options)

    assert fitted.ids_.tolist() == output.rows["id"].to_pylist()
    if "label" in output.rows.column_names:
        assert fitted.labels_.tolist() == output.rows["label"].to_pylist()
    for name in {"confidence", "agreement"} & set(output.rows.column_names):
        np.testing.assert_allclose(getattr(fitted, f"{name}_"), output.rows[name], atol=1e-5)
    for name, array in output.arrays.items():
        np.testing.assert_allclose(getattr(fitted, f"{name}_"), array, atol=1e-5)
    assert fitted.warnings_ == output.warnings
    assert fitted.options_ == output.summary["options"]
    assert fitted.result_.keys() == output.summary.keys() - {"timings"}
    assert all(hasattr(fitted, f"{name}_") for name in fitted.result_)


@pytest.mark.parametrize("method", METHODS)
def test_the_parameters_are_the_declared_options(method):
    declared = set(METHODS[method].options.schema()().fields) - {
        "header",
        "delimiter",
        "encoding",
        "sheet",
    }
    declared -= {"n_clusters"} if method == "correlation" else set()
    estimator = ESTIMATORS[method]
    assert set(inspect.signature(estimator).parameters) == declared | {"kind"}
    assert estimator().kind == METHODS[method].kinds[0]
    assert all(f"\n{name}" in estimator.__doc__ for name in declared)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters"),
        ({"distance": "nearest"}, "distance"),
        ({"n_neighbours": 10}, "n_neighbours would be ignored"),
        ({"kind": "labelings"}, "does not take the kind"),
        ({"column_types": {"x9": "numeric"}}, "no column 'x9'"),
    ],
)
def test_a_bad_option_is_refused_by_fit(options, message):
    estimator = SpectralClustering(**options)
    with pytest.raises(OptionError, match=message):
        estimator.fit(FRAME)
    with pytest.raises(NotFittedError):
        estimator.set_params(kind="table").predict(FRAME)


@pytest.mark.parametrize(
    ("given", "meant"), [("n_neighbors", "n_neighbours"), ("random_state", "seed")]
)
def test_an_unknown_option_suggests_the_right_one(given, meant):
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        SpectralClustering(**{given: 5})


def test_options_may_hold_numpy_values_and_column_positions():
    fitted = SpectralClustering(np.int64(3), column_types={0: "ignore"}).fit(NUMBERS.to_numpy())
    assert (fitted.n_clusters_, fitted.columns_[0]["type"]) == (3, "ignore")


def test_a_subclass_keeps_the_options():
    class Mine(SpectralClustering):
        pass

    assert clone(Mine(4, seed=2)).fit(FRAME).n_clusters_ == 4


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.astype({"c0": "category", "c1": object, "x0": "Float64"}),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.set_axis(frame.index[::-1]),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: frame.to_dict("records"),
        pa.table,
    ],
    ids=["pandas types", "arrow types", "index", "objects", "lists", "records", "arrow"],
)
def test_the_form_of_a_table_does_not_matter(form):
    expected = SpectralClustering(6).fit_predict(FRAME)
    fitted = SpectralClustering(6).fit(form(FRAME))
    assert (fitted.labels_ == expected).all()
    assert (fitted.predict(form(FRAME)) == expected).all()


def test_pandas_types_are_read_for_what_they_mean():
    late = np.arange(60) >= 30
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(60) + 300 * late, "D"))
    sizes = np.where(late, "large", np.where(np.arange(60) % 2, "small", "middling"))
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(sizes, ["small", "middling", "large"], ordered=True),
            "band": pd.cut(np.arange(60), 4),
            "code": pd.Categorical(np.arange(60) // 10),
            "day": days.dt.tz_localize("UTC"),
            "month": days.dt.to_period("M"),
            "wait": days - days[0],
            "paid": pd.array([None, *late[1:]], "boolean"),
            "either": [None, np.nan, *["yes"] * 28, *[0] * 30],
            "rare": pd.arrays.SparseArray(late * 2.5),
        }
    )
    fitted = SpectralClustering(2).fit(frame)
    assert {c["name"]: (c["type"], c["missing"]) for c in fitted.columns_} == {
        "size": ("ordinal", 0),
        "band": ("ordinal", 0),
        "code": ("categorical", 0),
        "day": ("datetime", 0),
        "month": ("datetime", 0),
        "wait": ("numeric", 0),
        "paid": ("categorical", 1),
        "either": ("categorical", 2),
        "rare": ("numeric", 0),
    }
    assert fitted.options_["level_order"]["size"] == ["small", "middling", "large"]
    assert same_partition(fitted.labels_, late)
    again = fitted.predict_details(frame[40:])
    assert (again.labels == fitted.labels_[40:]).all()
    assert not again.warnings
    declared = SpectralClustering(2, column_types={"size": "categorical"}).fit(frame)
    assert declared.columns_[0]["type"] == "categorical"


def test_predict_matches_columns_by_name_and_flags_rows():
    fitted = SpectralClustering(6).fit(FRAME)
    new = FRAME[:4][FRAME.columns[::-1]].assign(extra=[[1], [2], [3], [4]])
    new.loc[1, "c4"], new.loc[2, "x0"], new.loc[3, "x1"] = "new", np.nan, 1e9
    found = fitted.predict_details(new)
    assert (found.labels[:3] == fitted.labels_[:3]).all()
    assert [np.flatnonzero(rows).tolist() for rows in found.flags.values()] == [[1], [2], [3]]
    with pytest.raises(InputError, match="no rows"):
        fitted.predict(FRAME[:0])
    with pytest.raises(InputError, match="'x2'"):
        fitted.predict(FRAME.drop(columns="x2"))


def test_without_names_on_either_side_columns_match_by_position():
    fitted = SpectralClustering(6).fit(NUMBERS)
    with pytest.warns(UserWarning, match="feature names"):
        assert (fitted.predict(NUMBERS.to_numpy()) == fitted.labels_).all()
    fitted.fit(NUMBERS.to_numpy())
    assert (fitted.predict(NUMBERS) == fitted.labels_).all()
    with pytest.raises(InputError, match="14 columns, but the fit had 8"):
        fitted.predict(FRAME)


def test_numbered_columns_are_matched_by_their_numbers():
    forwards = pd.DataFrame(NUMBERS.to_numpy())
    backwards = forwards[forwards.columns[::-1]]
    for training, new in ((forwards, backwards), (backwards, forwards)):
        fitted = SpectralClustering(6).fit(training)
        assert (fitted.predict(new) == fitted.labels_).all()


def test_a_matrix_may_be_a_list_of_lists():
    fitted = SpectralClustering(2, kind="distances").fit(DISTANCES.tolist())
    assert same_partition(fitted.labels_, RING)


def test_only_a_table_predicts_and_a_refit_forgets():
    estimator = SpectralClustering(2).fit(POINTS).set_params(kind="distances").fit(DISTANCES)
    assert same_partition(estimator.labels_, RING)
    assert not hasattr(estimator, "predict")
    assert not hasattr(estimator, "column_importance_")


def test_a_matrix_frame_is_aligned_by_its_names():
    frame = pd.DataFrame(DISTANCES, NAMES, NAMES)[NAMES[::-1]]
    for fitted in (
        SpectralClustering(2, kind="distances").fit(frame),
        SpectralClustering(2, kind="distances", id_column="index").fit(frame.reset_index()),
    ):
        assert fitted.ids_.tolist() == NAMES
        assert same_partition(fitted.labels_, RING)


@pytest.mark.parametrize("kind", ["similarities", "edges"])
@pytest.mark.parametrize("method", ["spectral", "correlation"])
def test_a_sparse_matrix_is_the_same_graph(method, kind):
    weights, options = request_for(method, "similarities")
    if method == "spectral":
        # A ring has many equally good cuts into arcs, and rounding would choose among them.
        options["n_clusters"] = 2
    expected = ESTIMATORS[method](kind="similarities", **options).fit(weights)
    forms = [sparse.csr_array(weights), sparse.coo_matrix(weights)]
    for form in forms + ([sparse.triu(forms[1])] if kind == "edges" else []):
        fitted = ESTIMATORS[method](kind=kind, **options).fit(form)
        assert same_partition(fitted.labels_, expected.labels_)
        assert fitted.result_.get("cost") == pytest.approx(expected.result_.get("cost"))


def test_edges_in_an_array_keep_their_nodes_numbers():
    fitted = CorrelationClustering().fit([[5, 3, 1.5], [3, 9, -1], [9, 0, 2]])
    assert fitted.ids_.tolist() == [5, 3, 9, 0]
    assert (fitted.labels_.tolist(), fitted.cost_) == ([0, 0, 1, 1], 0)


@pytest.mark.parametrize(
    ("kind", "data", "error", "message"),
    [
        ("table", FRAME.rename(columns={"x1": "x0"}), InputError, "share a name: 'x0'"),
        ("table", FRAME[:0], InputError, "no rows"),
        ("table", FRAME[[]], InputError, "no columns"),
        ("table", FRAME.assign(x0=np.inf), InputError, "'x0', row 1"),
        ("table", FRAME.assign(x0=1j), InputError, "Complex"),
        ("table", sparse.eye_array(20_000), LimitError, "400,000,000 cells"),
        ("distances", DISTANCES[1:], InputError, "square"),
        ("distances", FRAME[:14], InputError, "'c0', row 1"),
        ("distances", sparse.csr_array(DISTANCES), InputError, "sparse"),
        ("kernel", np.where(np.eye(60), np.nan, KERNEL), InputError, "row 1, column 1"),
        ("edges", FRAME, InputError, "'source'"),
        ("edges", edge_list(KERNEL)[:0], InputError, "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_refused_with_its_cause(kind, data, error, message):
    with pytest.raises(error, match=message):
        SpectralClustering(2, kind=kind).fit(data)


def test_labels_do_not_depend_on_the_threads():
    frame = mixed(30_000, seed=1)[0]
    with use_threads(1):
        alone = SpectralClustering(6).fit_predict(frame)
    with use_threads(3):
        assert (SpectralClustering(6).fit_predict(frame) == alone).all()


def test_a_search_over_a_pipeline_finds_the_number_of_clusters():
    pipeline = make_pipeline(StandardScaler(), SpectralClustering())
    grid = {"spectralclustering__n_clusters": np.array([2, 6])}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2).fit(NUMBERS, TRUTH)
    assert search.best_estimator_[-1].n_clusters_ == 6


def test_the_options_load_without_the_mathematics():
    script = "import sys, clustering.options.spectral; print({'numpy', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
