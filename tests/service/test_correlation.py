import numpy as np
import pytest

from tests.support.core import reference

REFERENCE = reference("correlation")


def test_an_edge_file_gives_named_nodes_and_a_cost(service):
    content = "source,target,weight\n007,Zoë,2\nZoë,7,-1\n007,7,0.5\n".encode()
    job = service.run(content, method="correlation")
    labels, result = service.output(job, "labels"), service.output(job, "result")
    assert (labels["ids"], labels["labels"]) == (["007", "Zoë", "7"], [0, 0, 1])
    assert (result["cost"], result["lower_bound"], result["optimal"]) == (0.5, 0.5, True)


def test_a_worker_proves_the_reference_optimum(service):
    given = REFERENCE["weighted"]
    request = {"method": "correlation", "kind": "similarities", "probabilities": True}
    result = service.output(service.run(given["positive_weights"], **request), "result")
    assert result["cost"] == pytest.approx(given["optimal_cost"])
    assert result["optimal"]


def test_consensus_gives_each_item_s_agreement(service):
    given = REFERENCE["consensus"]
    job = service.run(np.transpose(given["clusterings"]).tolist(), method="consensus")
    assert service.output(job, "result")["cost"] == pytest.approx(given["optimal_cost"])
    shared = np.array(given["coassociation"])
    expected = [(shared[7, 8] + shared[7, 9]) / 2, (shared[9, 7] + shared[9, 8]) / 2]
    assert service.output(job, "labels")["agreement"][7::2] == pytest.approx(expected)


def test_a_weight_that_is_no_number_names_its_row(service):
    problem = service.problem(b"source,target,weight\na,b,1\nb,c,nan\n", method="correlation")
    assert problem["status"] == 422
    assert "row 2" in problem["detail"].lower()
