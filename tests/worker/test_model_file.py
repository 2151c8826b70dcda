import dataclasses
import io
import json
import math
import zipfile
from pkgutil import resolve_name

import numpy as np
import pytest

from clustering.distances.fit import FITTERS
from clustering.errors import InputError
from clustering.spectral.tables import cluster_table
from tests.support.core import spectral_options, table_of
from tests.support.gallery import mixed
from worker.models.classes import CLASSES
from worker.models.codec import ARRAYS, MODEL_FORMAT, TREE, decode_model, encode_model

TABLE = table_of(mixed(120, seed=0)[0])


def fitted(**options):
    options = spectral_options(n_clusters=3, **options)
    return cluster_table(TABLE, options, np.random.default_rng(0)).model


@pytest.fixture(scope="module")
def model():
    return fitted()


def assert_same(left, right):
    assert type(left) is type(right)
    if dataclasses.is_dataclass(left):
        for field in dataclasses.fields(left):
            assert_same(getattr(left, field.name), getattr(right, field.name))
    elif isinstance(left, tuple):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(left, right, strict=True)


def rewritten(content, change=lambda text: text, compression=zipfile.ZIP_STORED):
    """The model with valid checksums, after `change` to the text of its JSON."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        new.writestr(TREE, change(old.read(TREE).decode()), compression)
        new.writestr(ARRAYS, old.read(ARRAYS), compression)
    return result.getvalue()


def refusal(content):
    with pytest.raises(InputError) as caught:
        decode_model(content)
    return caught.value


@pytest.mark.parametrize("distance", FITTERS)
@pytest.mark.parametrize("graph", ["dense", "neighbours", "landmarks"])
def test_a_model_comes_back_exactly(distance, graph):
    model = fitted(distance=distance, graph=graph)
    saved = decode_model(encode_model(model, "customer", ["a", "b"]))
    assert_same(saved.model, model)
    assert (saved.id_column, saved.names, saved.n_clusters) == ("customer", ("a", "b"), 3)


def test_awkward_values_come_back_exactly(model):
    values = (
        (math.inf, -math.inf, math.nan, 1.0, 1, True, None, "é\0", ()),
        (np.float32(0.1), np.float64(np.nan), np.int64(3), np.True_),
        (np.zeros((0, 3)), np.ones(3, bool), np.arange(12.0).reshape(3, 4).T[::2]),
    )
    odd = dataclasses.replace(model, fields=values)
    assert_same(decode_model(encode_model(odd, None, ())).model.fields, values)


def test_the_same_fit_gives_the_same_bytes(model):
    assert encode_model(model, None, ()) == encode_model(fitted(), None, ())


def test_every_listed_class_is_a_dataclass_at_its_own_path():
    for path in CLASSES.values():
        listed = resolve_name(path)
        assert dataclasses.is_dataclass(listed)
        assert f"{listed.__module__}.{listed.__qualname__}" == path


@pytest.mark.parametrize("stranger", [TABLE, np.array([print]), {"a": 1}])
def test_an_unlisted_type_is_not_written(model, stranger):
    with pytest.raises(TypeError, match="cannot hold"):
        encode_model(dataclasses.replace(model, fields=(stranger,)), None, ())


def test_a_file_cut_short_or_with_a_changed_byte_is_refused(model):
    content = encode_model(model, None, ())
    # The zip's headers, at either end, have bytes that mean nothing.
    for at in np.random.default_rng(0).integers(100, len(content) - 200, 20):
        flipped = bytearray(content)
        flipped[at] ^= 1
        assert refusal(bytes(flipped)).code == "damaged_model"
        assert refusal(content[:at]).code == "damaged_model"
    assert refusal(b"").code == refusal(b"x,y\n1,2\n").code == "damaged_model"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"spectral_model"', '"collections.OrderedDict"'),
        ('"<f8"', '"|O"'),
        ('"shape":[', '"shape":[1000000000,'),
        ('"id_column"', '"name"'),
        ('"offset"', '"place"'),
        ('"saved":', '"saved":7,"rest":'),
    ],
)
def test_a_file_with_the_wrong_contents_is_refused(model, old, new):
    content = encode_model(model, None, ())
    assert decode_model(rewritten(content)).n_clusters == 3
    assert refusal(rewritten(content, lambda text: text.replace(old, new))).code == "damaged_model"


def test_a_compressed_file_is_not_expanded(model):
    content = rewritten(encode_model(model, None, ()), compression=zipfile.ZIP_DEFLATED)
    assert refusal(content).code == "damaged_model"


def test_a_newer_format_asks_for_an_upgrade(model):
    newer = json.dumps({"format": MODEL_FORMAT + 1})
    error = refusal(rewritten(encode_model(model, None, ()), lambda text: newer))
    assert error.code == "newer_model"
    assert f"format {MODEL_FORMAT + 1}" in str(error)
