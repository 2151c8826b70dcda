"""The model files that earlier versions wrote predict as they did."""

import io
import json
import re
import sys
import zipfile

import numpy as np
import pytest

from clustering.model.file import TREE, decode_model
from clustering.model.model import predict_rows
from tests.support.models import packed, records, slots, unpacked
from tests.support.stored import CURRENT_MODELS, STORED_MODELS, answers, model_name, new_rows
from tests.support.stored_cases import MODELS, N_REPEATED
from worker.execution import read_batch
from worker.settings import Settings

# These define the file, or what text is a number or a date, and no model holds them.
DEFINITIONS = {"MISSING", "UNSEEN", "LONGEST_SHAPE", "MODEL_FORMAT", "MOST_COUNTED"}
# These choose the search for neighbours, and so which of two equally near nodes is taken.
DEFINITIONS |= {"FEW_SMALLEST", "TREE_DIMENSIONS", "TREE_POINTS"}
# For each constant in the file, another value that the schema allows.
OTHER_CONSTANTS = {
    ("field", "century_pivot"): 50,
    ("field", "largest_number"): 1e300,
    ("robust_transform", "tail_scale"): 0.3,
    ("robust_transform", "largest_scaled"): 1e20,
    ("auto", "n_donors"): 4,
    ("gower_imputer", "n_donors"): 8,
    ("gower", "most_spreads"): 2,
    ("numeric_distance", "most_spreads"): 2,
    ("numeric_distance", "rounding"): 0.5,
    ("nystrom", "same_node"): 0.5,
    ("nystrom", "least_log_affinity"): -2,
    ("assignment", "least_square"): 0.1,
    ("mixture", "least_log_odds"): -2,
}


def assert_predicts_as_stored(path):
    now = answers(decode_model(path.read_bytes()), new_rows(path))
    then = json.loads(path.with_suffix(".json").read_text())
    assert now.pop("warnings") == then.pop("warnings")
    # Another processor rounds in another order. In the float32 coordinates of the default
    # distance, that also decides whether a repeated training row is recognised as its own node.
    # Among categories alone, any row may be a repeat.
    n_repeated = len(then["labels"]) if path.stem == "answers-wide_kernel" else N_REPEATED
    n_unsteady = 0 if "distance" in MODELS[path.stem] else n_repeated
    for name in ("confidence", "embedding"):
        expected = np.array(then.pop(name))
        errors = np.abs(now.pop(name) - expected) / np.abs(expected).max()
        assert errors[n_unsteady:].max(initial=0) < 1e-4, name
        assert errors.max() < 0.2, name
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


@pytest.fixture(scope="module")
def cells():
    """The new rows of each stored model, read from their file but not yet typed."""
    return {
        path: read_batch(
            decode_model(path.read_bytes()), io.BytesIO(new_rows(path)), Settings()
        ).cells
        for path in STORED_MODELS
    }


def outcome(content, cells):
    details = predict_rows(decode_model(content), cells)
    arrays = details.labels, details.confidence, details.embedding, *details.flags.values()
    return np.column_stack(arrays)


def outcomes(cells):
    return np.concatenate([outcome(path.read_bytes(), cells[path]).ravel() for path in cells])


def test_no_constant_in_the_code_changes_a_stored_models_answers(cells):
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_globals.get("__name__", "")))
    try:
        expected = outcomes(cells)
    finally:
        sys.setprofile(None)
    constants = [
        (sys.modules[module], name, value)
        for module in called
        if module.startswith("clustering.")
        for name, value in vars(sys.modules[module]).items()
        if name.isupper() and type(value) in (int, float) and name not in DEFINITIONS
    ]
    assert {"TAIL_SCALE", "CENTURY_PIVOT", "SQUARE_ROUNDING"} <= {name for _, name, _ in constants}

    def is_harmless(changed, factor):
        with pytest.MonkeyPatch.context() as patch:
            for module, name, value in changed:
                patch.setattr(module, name, type(value)(value * factor) or 1)
            # The size of a block of rows can change how a matrix product rounds.
            return np.allclose(outcomes(cells), expected, rtol=1e-4, atol=1e-4)

    for factor in (2, 1 / 30):
        assert is_harmless(constants, factor), [
            constant for constant in constants if not is_harmless([constant], factor)
        ]


@pytest.mark.parametrize(("record", "member"), OTHER_CONSTANTS)
def test_a_constant_is_taken_from_the_file(cells, record, member):
    """The test above cannot see a constant that is bound as a default when its module loads."""

    def matters(path):
        tree = unpacked(path.read_bytes())
        for node, key in slots(tree):
            if key == member and node["record"] == record:
                node[key] = OTHER_CONSTANTS[record, member]
        before, after = (outcome(file, cells[path]) for file in (path.read_bytes(), packed(tree)))
        return not np.array_equal(before, after)

    assert any(map(matters, sorted(CURRENT_MODELS.glob("people-*.zip"))))
