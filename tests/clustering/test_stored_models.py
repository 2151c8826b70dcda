"""The model files that earlier versions wrote predict as they did."""

import json
import re
import zipfile

import numpy as np
import pytest

from clustering.model.file import TREE, decode_model
from tests.support.models import records
from tests.support.stored import CURRENT_MODELS, STORED_MODELS, answers, model_name, new_rows
from tests.support.stored_cases import MODELS, N_REPEATED


def assert_predicts_as_stored(path):
    now = answers(decode_model(path.read_bytes()), new_rows(path))
    then = json.loads(path.with_suffix(".json").read_text())
    assert now.pop("warnings") == then.pop("warnings")
    for name in ("confidence", "embedding"):
        expected = np.array(then.pop(name))
        errors = np.abs(now.pop(name) - expected) / np.abs(expected).max()
        # Another processor rounds in another order. In the float32 coordinates of the default
        # distance, that also decides whether a training row is recognised as its own node.
        assert errors[N_REPEATED:].max() < 1e-4, name
        assert errors[:N_REPEATED].max() < (1e-4 if "distance" in MODELS[path.stem] else 0.2), name
    assert {name: values.tolist() for name, values in now.items()} == then


@pytest.mark.parametrize("path", STORED_MODELS, ids=model_name)
def test_a_stored_model_predicts_as_it_did(path):
    assert_predicts_as_stored(path)


def test_every_record_is_in_a_stored_model_of_the_current_format():
    stored = set()
    for path in CURRENT_MODELS.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            stored.update(re.findall(r'"record":"(\w+)"', archive.read(TREE).decode()))
    assert stored == {record.name for record in records()}, "run `make stored`"
