"""Each special case of the default is needed: some input goes wrong without it."""

from unittest.mock import patch

import pytest

from clustering.spectral.networks import cuts
from tests.support import designs
from tests.support.core import spectral_on
from tests.support.rules import GRAPH_RULES, TABLE_RULES

RULES = TABLE_RULES | GRAPH_RULES


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule.design])
def test_a_design_goes_wrong_without_the_rule(name):
    rule, kind = RULES[name], "table" if name in TABLE_RULES else "similarities"
    data, truth = (designs.TABLES | designs.GRAPHS)[rule.design](rule.seed)
    n_clusters = designs.n_clusters(truth) if rule.told else "auto"
    with_it = designs.score(truth, spectral_on(data, kind, n_clusters=n_clusters))
    with rule.switched_off():
        without = designs.score(truth, spectral_on(data, kind, n_clusters=n_clusters))
    assert with_it > 0.7
    assert without < with_it - 0.04


@pytest.mark.parametrize(
    ("design", "seed"),
    [
        pytest.param("a slanted Gaussian", 0, id="the gain of unshrunk correlations"),
        pytest.param("a wide Gaussian", 0, id="the gain of shrunk correlations"),
        pytest.param("a kernel of a line", 2, id="the strongest links show chance"),
        pytest.param("a complete graph", 0, id="the bound of Alon and Boppana"),
        pytest.param("many small cliques", 0, id="endless dangling makes a cut spurious"),
    ],
)
def test_the_rules_that_have_no_switch(design, seed):
    kind = "table" if design in designs.TABLES else "similarities"
    data, truth = (designs.TABLES | designs.GRAPHS)[design](seed)
    for n_clusters in (designs.n_clusters(truth), "auto"):
        assert designs.score(truth, spectral_on(data, kind, n_clusters=n_clusters)) > 0.98


def test_a_graph_of_many_leaves_is_solved_only_once():
    weights, _ = designs.GRAPHS["many leaves"](0)

    def eigensolves():
        with patch.object(cuts, "smallest_eigenpairs", wraps=cuts.smallest_eigenpairs) as solver:
            spectral_on(weights, "similarities", n_clusters=4)
        return solver.call_count

    assert eigensolves() == 1
    with RULES["Many leaves skip the plain cut"].switched_off():
        assert eigensolves() > 1
