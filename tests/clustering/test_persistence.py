import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from clustering import SpectralClustering, SpectralEmbedding, load_model, save_model
from clustering.errors import InputError
from tests.support.gallery import mixed
from tests.support.stored import STORED_MODELS, model_name, new_rows

ROWS = mixed(160, seed=0, separation=2)[0]
FRAME, NEW = ROWS[:120], ROWS[120:]
NUMBERS = FRAME.filter(like="x").to_numpy()


def reloaded(estimator):
    file = io.BytesIO()
    save_model(estimator, file)
    file.seek(0)
    return load_model(file)


@pytest.mark.parametrize("options", [{}, {"distance": "gower"}, {"column_types": {"x0": "ignore"}}])
def test_a_loaded_model_predicts_as_the_estimator_does(options):
    fitted = SpectralClustering(3, **options).fit(FRAME)
    new = NEW.assign(c0="unheard of", x1=NEW["x1"].mask(NEW["x2"] > 0)).iloc[:, ::-1]
    before, after = fitted.predict_details(new), reloaded(fitted).predict_details(new)
    assert before.warnings
    np.testing.assert_equal(vars(after), vars(before))


@pytest.mark.parametrize("as_path", [str, lambda path: path], ids=["str", "Path"])
def test_a_model_is_saved_to_a_path(tmp_path, as_path):
    fitted = SpectralClustering(3, id_column="id").fit(FRAME.assign(id=FRAME.index))
    save_model(fitted, as_path(tmp_path / "model.zip"))
    loaded = load_model(as_path(tmp_path / "model.zip"))
    assert (loaded.n_clusters_, loaded.id_column) == (3, "id")
    assert loaded.feature_names_in_.tolist() == [*FRAME, "id"]
    assert make_pipeline(loaded).predict(FRAME).tolist() == fitted.labels_.tolist()
    save_model(loaded, tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == (tmp_path / "model.zip").read_bytes()


def test_a_model_of_an_array_matches_columns_by_position():
    fitted = SpectralClustering(3).fit(NUMBERS)
    loaded = reloaded(fitted)
    assert loaded.predict(NUMBERS).tolist() == fitted.labels_.tolist()
    assert loaded.predict(FRAME.filter(like="x")).tolist() == fitted.labels_.tolist()
    with pytest.raises(ValueError, match="expecting 8 features"):
        loaded.predict(NUMBERS[:, 1:])


@pytest.mark.parametrize(
    "path", [path for path in STORED_MODELS if path.stem == "people-mixture"], ids=model_name
)
def test_a_file_from_the_service_predicts_in_python(path):
    rows = pd.read_csv(io.BytesIO(new_rows(path)), sep=";", dtype=str)
    then = json.loads(path.with_suffix(".json").read_text())
    details = load_model(path).predict_details(rows)
    assert (details.labels.tolist(), details.far.tolist()) == (then["labels"], then["far"])


def test_an_estimator_with_no_model_is_refused_and_writes_nothing(tmp_path):
    path = tmp_path / "model.zip"
    with pytest.raises(NotFittedError):
        save_model(SpectralClustering(), path)
    on_a_kernel = SpectralClustering(2, kind="kernel").fit(NUMBERS @ NUMBERS.T)
    for estimator in (on_a_kernel, SpectralEmbedding().fit(NUMBERS)):
        with pytest.raises(InputError, match="fitted to a table") as caught:
            save_model(estimator, path)
        assert caught.value.code == "no_model"
    assert not path.exists()


def test_another_file_is_no_model():
    with pytest.raises(InputError) as caught:
        load_model(io.BytesIO(b"x,y\n1,2\n"))
    assert caught.value.code == "damaged_model"
