import numpy as np
import pyarrow as pa
import pytest

from clustering.data.build import read_edges
from clustering.errors import InputError
from clustering.estimators.inputs import read_input
from clustering.options.table import CommonOptions


def edges_of(**columns):
    return read_input(pa.table(columns), CommonOptions(kind="edges"))


@pytest.mark.parametrize("seed", range(5))
def test_nodes_are_numbered_in_order_of_first_appearance(seed):
    pairs = np.random.default_rng(seed).integers(60, size=(80, 2)).astype(str)
    whole = pa.table({"source": pairs[:, 0], "target": pairs[:, 1]})
    edges = read_edges(pa.Table.from_batches(whole.to_batches(7)))
    ids = edges.ids.to_pylist()
    assert ids == list(dict.fromkeys(pairs.ravel()))
    assert (np.array(ids)[np.column_stack([edges.sources, edges.targets])] == pairs).all()
    assert edges.sources.dtype == edges.targets.dtype == np.int32


def test_names_stay_as_written():
    edges = edges_of(source=["007", "NA", " a"], target=["7", "a", "007"])
    assert edges.ids.to_pylist() == ["007", "7", "NA", "a", " a"]


def test_a_number_and_its_text_are_one_node():
    assert edges_of(source=[1, 2], target=["2", "x"]).ids.to_pylist() == ["1", "2", "x"]


@pytest.mark.parametrize(("width", "weights"), [(2, [1, 1]), (3, [0.5, -2])])
def test_a_list_with_no_header_is_read_by_position(width, weights):
    cells = pa.table({"0": ["a", "b"], "1": ["b", "c"], "2": [0.5, -2]}).select(range(width))
    edges = read_edges(cells, has_header=False)
    assert edges.ids.to_pylist() == ["a", "b", "c"]
    assert edges.weights().tolist() == weights


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weight": [1, float("nan")]}, "'weight', row 2"),
        ({"weight": [1, float("-inf")]}, "'weight', row 2"),
        ({"weight": [None, 1]}, "'weight', row 1"),
        ({"weight": ["1", "heavy"]}, "'weight', row 2"),
        ({"source": ["a", None]}, "'source', row 2"),
        ({"target": ["", "b"]}, "'target', row 1"),
        ({"target": [["b"], ["c"]]}, "'target' holds lists"),
        ({"target": None}, "need a column 'target'"),
        ({"weight": None, "score": [1, 2]}, "need a column 'weight'"),
    ],
)
def test_faults_name_their_row_or_column(change, message):
    columns = {"source": ["a", "b"], "target": ["b", "c"], "weight": [1, 2]} | change
    with pytest.raises(InputError, match=message):
        edges_of(**{name: cells for name, cells in columns.items() if cells}).weights()
