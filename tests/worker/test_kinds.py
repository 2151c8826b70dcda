"""Matrices, edges and labelings as people save them."""

import pandas as pd
import pytest

from tests.support.files import dataset_of, written

SQUARE = [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (SQUARE, [0, 1, 2]),
        ("0,1.5,2\n1.5,0,3\n2,3,0\n", [0, 1, 2]),
        ("0 1.5 2\n1.5 0 3\n2 3 0\n", [0, 1, 2]),
        ("0;1,5;2\n1,5;0;3\n2;3;0\n", [0, 1, 2]),
        ("a,b,c\n0,1.5,2\n1.5,0,3\n2,3,0\n", ["a", "b", "c"]),
        ("a,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", ["a", "b", "c"]),
        ("a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", ["a", "b", "c"]),
        ("Miles\n\n;c;a;b\na;2;0;1,5\nb;3;1,5;0\nc;0;2;3\n", ["a", "b", "c"]),
        ("id,07,7,9\n07,0,1.5,2\n7,1.5,0,3\n9,2,3,0\n", ["07", "7", "9"]),
        (pd.DataFrame(SQUARE).to_csv(), ["0", "1", "2"]),
        (pd.DataFrame(SQUARE).to_csv(index=False), ["0", "1", "2"]),
        (pd.DataFrame(SQUARE, list("abc"), list("abc")).to_parquet(), ["a", "b", "c"]),
        (written(pd.DataFrame(SQUARE, [5, 7, 9], [5, 7, 9]).to_excel), ["5", "7", "9"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_matrix_is_parted_from_its_names(content, ids):
    dataset = dataset_of(content, "distances")
    assert dataset.values.tolist() == SQUARE
    assert dataset.ids.to_pylist() == ids


@pytest.mark.parametrize(
    "content",
    [
        "source,target,weight\n007,7,1.5\n7,NA,-2\n",
        "Source;Target;Weight\n007;7;1,5\n7;NA;-2\n",
        "from, to, weight\n007, 7, 1.5\n7, NA, -2\n",
        ",source,target,weight\n0,007,7,1.5\n1,7,NA,-2\n",
        "Pair,,Value\nsource,target,weight\n007,7,1.5\n7,NA,2-\n",
        "007,7,1.5\n7,NA,-2\n",
        "# A small graph\n007 7 1.5\n7 NA -2\n",
        "# FromNode\tToNode\tSign\n007\t7\t1.5\n7\tNA\t-2\n",
        "% sym signed\n% 2 3 3\n007 7 1.5\n7 NA -2\n",
        [["007", "7", 1.5], [7, "NA", "-2"]],
    ],
)
def test_node_names_stay_as_written(content):
    dataset = dataset_of(content, "edges")
    assert list(dataset.cells.to_pydict().values()) == [["007", "7"], ["7", "NA"], [1.5, -2]]
    assert dataset.cells.column_names in (["source", "target", "weight"], ["0", "1", "2"])


def test_the_first_of_a_bare_list_of_pairs_is_an_edge():
    assert dataset_of("A1,B2\n7,A1\n7,8\n8,9\n9,7\n", "edges").cells.num_rows == 5
    assert dataset_of("to,b\nc,d\n", "edges").cells.num_rows == 2


def test_a_first_edge_that_may_be_a_header_is_reported():
    assert [w.code for w in dataset_of("left,right\na,b\nb,c\n", "edges").warnings] == ["no_header"]
    assert not dataset_of("a,b\nb,c\n", "edges").warnings


def test_names_of_items_and_of_labelings_are_not_votes():
    named = "item,p\n" + "".join(f"item{at},{at % 2}\n" for at in range(30))
    assert dataset_of(named, "labelings").cells.column_names == ["p"]
    assert dataset_of("a,x\nb,y\na,y\n", "labelings").cells.num_rows == 3
    assert dataset_of("x,p\nx,p\ny,q\ny,q\n", "labelings").cells.num_rows == 4
    assert "'q'" in dataset_of("p,q\n1,NA\n2,1\n", "labelings").warnings[0].message


def test_labelings_that_pandas_numbered_have_a_header():
    assert dataset_of("0,1,2\n0,0,0\n1,1,1\n", "labelings").cells.num_rows == 2
    assert dataset_of("0,1,2\n0,1,2\n1,0,1\n2,2,2\n", "labelings").cells.num_rows == 4


def test_labelings_stay_as_written_and_blank_rows_keep_their_place():
    dataset = dataset_of(",p,q\n0,007,a\n1,,\n2,7,A\n3,NA,a \n", "labelings")
    assert dataset.cells.to_pydict() == {"p": ["007", None, "7", "NA"], "q": ["a", None, "A", "a "]}
    assert dataset_of("p,q\n1,1\n\n2,2\n,\n", "labelings").cells["p"].to_pylist() == [
        "1",
        None,
        "2",
        None,
    ]
