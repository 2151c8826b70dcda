import copy
import dataclasses
import io
import json
import re
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

from clustering.data.column_types import COLUMN_TYPES
from clustering.distances.fit import FITTERS
from clustering.errors import InputError
from clustering.model.file import ARRAY_BYTES, MODEL_FORMAT, TREE, decode_model, encode_model
from clustering.model.schema import NOTATIONS
from clustering.spectral.tables import cluster_table
from tests.support.core import spectral_options, table_of
from tests.support.gallery import mixed
from tests.support.models import details, packed, records, slots, unpacked
from tests.support.stored import STORED_MODELS, model_name, new_rows

FUZZED = [path for path in STORED_MODELS if not path.stem.startswith("wide")]
CHANGES_PER_MODEL = 150
TABLE = table_of(mixed(120, seed=0)[0])


def fitted(**options):
    options = spectral_options(n_clusters=3, **options)
    return cluster_table(TABLE, options, np.random.default_rng(0)).model


@pytest.fixture(scope="module")
def model():
    return fitted()


def assert_same(left, right):
    if dataclasses.is_dataclass(left):
        assert type(left) is type(right)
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
        new.writestr(ARRAY_BYTES, old.read(ARRAY_BYTES), compression)
    return result.getvalue()


def refusal(content):
    with pytest.raises(InputError) as caught:
        decode_model(content)
    return caught.value


@pytest.mark.parametrize("distance", FITTERS)
@pytest.mark.parametrize("graph", ["dense", "neighbours", "landmarks"])
def test_a_model_comes_back_exactly(distance, graph):
    model = fitted(distance=distance, graph=graph)
    model = dataclasses.replace(model, input_columns=("é", *model.input_columns), id_column="é")
    assert_same(decode_model(encode_model(model)), model)


def test_the_same_fit_gives_the_same_bytes(model):
    assert encode_model(model) == encode_model(fitted())


@pytest.mark.parametrize("record", records(), ids=lambda record: record.name)
def test_a_record_holds_every_field_of_its_class(record):
    """A field that the file lacked would take its value from the code that loads it."""
    fields = dataclasses.fields(resolve_name(f"clustering.{record.path}"))
    attributes = [member.attribute or name for name, member in record.members.items()]
    assert sorted(attributes) == sorted(field.name for field in fields)


def test_the_schema_has_every_type_of_column():
    assert NOTATIONS.keys() == COLUMN_TYPES.keys()


def test_every_member_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
    for record in records():
        section = page.split(f"\n#### `{record.name}`\n")[1].split("\n#")[0]
        first_cells = " ".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE))
        assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(record.members)


def test_a_predictor_with_no_record_is_not_written(model):
    with pytest.raises(TypeError, match="cannot hold"):
        encode_model(dataclasses.replace(model, predictor=TABLE))


def test_a_file_cut_short_or_with_a_changed_byte_is_refused(model):
    content = encode_model(model)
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
        ('"mixture"', '"collections.OrderedDict"'),
        *((f'"format":{MODEL_FORMAT}', f'"format":{other}') for other in (1, 0, '"2"', 2.0)),
        ('"<f8"', '">f8"'),
        ('"offset":0', '"offset":4'),
        ('"shape":[', '"shape":[-1,'),
        ('"type":"numeric"', '"type":"categorical"'),
        ('"notation":""', '"notation":"comma"'),
        ('"name":"x1"', '"name":"x0"'),
        ('"id_column":null', '"id_column":"absent"'),
        ('"<f8"', '"|O"'),
        ('"shape":[', '"shape":[1000000000,'),
        ('"id_column"', '"name"'),
        ('"offset"', '"place"'),
        ('"model":', '"rest":7,"model":'),
    ],
)
def test_a_file_with_the_wrong_contents_is_refused(model, old, new):
    content = encode_model(model)
    assert decode_model(rewritten(content)).n_clusters == 3
    assert refusal(rewritten(content, lambda text: text.replace(old, new))).code == "damaged_model"


def test_a_compressed_file_is_not_expanded(model):
    content = rewritten(encode_model(model), compression=zipfile.ZIP_DEFLATED)
    assert refusal(content).code == "damaged_model"


def test_a_newer_format_asks_for_an_upgrade(model):
    newer = json.dumps({"format": MODEL_FORMAT + 1})
    error = refusal(rewritten(encode_model(model), lambda text: newer))
    assert error.code == "newer_model"
    assert f"format {MODEL_FORMAT + 1}" in str(error)


def with_cell(array, value, rng):
    changed = array.copy()
    changed.flat[rng.integers(array.size)] = value
    return changed


def changes(key, value, objects, rng):
    """Values that cannot be in this one's place, and then values that perhaps can."""
    if isinstance(value, dict):
        kind = value.get("record") or value.get("class")
        others = [o for o in objects if (o.get("record") or o.get("class")) != kind]
        lacking = [{name: item for name, item in value.items() if name != gone} for gone in value]
        stranger = copy.deepcopy(others[rng.integers(len(others))])
        return [value | {"extra": 1}, stranger, None, [], *lacking], []
    if isinstance(value, list):
        return [{}, None, 1, [*value, 1]], [value[1:], value[::-1], value + value]
    if isinstance(value, np.ndarray) and value.ndim:
        is_float = value.dtype.kind == "f"
        wrong = [
            "text",
            1.0,
            np.zeros(value.shape, "<f2"),
            np.zeros(value.shape, int if is_float else float),
        ]
        if not value.size:
            return wrong, [np.zeros((0, 10**9)), np.ones([n + 1 for n in value.shape], value.dtype)]
        wrong += [value[None], *(with_cell(value, x, rng) for x in [np.inf] * is_float)]
        wrong += [with_cell(value, x, rng) for x in (-1, 10**6) if not is_float]
        # Only the number of donors is given by nothing else.
        resized = [value[..., 1:], *([value[1:], np.concatenate([value] * 2)] * (key != "donors"))]
        cells = [with_cell(value, x, rng) for x in (0, -1, 1, 300, *[np.nan, 0.5] * is_float)]
        return wrong + resized, [*cells, value[:0], np.zeros_like(value), value[::-1], None]
    if isinstance(value, str):
        return [1, [], {}], ["", "other", "comma", "cosine", "datetime", "categorical", None]
    return [[], {}, "1" if value is not None else True], [0, -1, 1, 0.5, 10**6, 10**10, None]


@pytest.mark.parametrize("path", FUZZED, ids=model_name)
def test_a_changed_model_is_refused_at_load_or_else_predicts(path):
    rng, tree, rows = np.random.default_rng(0), unpacked(path.read_bytes()), new_rows(path)
    assert encode_model(decode_model(packed(tree))) == encode_model(decode_model(path.read_bytes()))
    places = [(node, key) for node, key in slots(tree) if key != "format"]
    objects = [node[key] for node, key in places if isinstance(node[key], dict)]
    for at in rng.integers(len(places), size=CHANGES_PER_MODEL):
        node, key = places[at]
        original = node[key]
        wrong, doubtful = changes(key, original, objects, rng)
        choice = rng.integers(len(wrong + doubtful))
        node[key] = (wrong + doubtful)[choice]
        content, change = packed(tree), (key, node[key])
        node[key] = original
        try:
            model = decode_model(content)
        except InputError as error:
            code = error.code
        else:
            code = None
            assert choice >= len(wrong), change
            assert_predicts(model, rows, change)
        assert code in (None, "damaged_model"), change


def assert_predicts(model, rows, change):
    prediction = details(model, rows)
    assert set(prediction.labels) <= set(range(model.n_clusters)), change
    assert np.isfinite(prediction.embedding).all(), change
    assert ((prediction.confidence >= 0) & (prediction.confidence <= 1)).all(), change
