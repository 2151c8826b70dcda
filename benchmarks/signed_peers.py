"""The specialist solvers. Each builds its graph of a network, and gives the solve to time."""

import numpy as np
from scipy import sparse


def _columns(network):
    pairs = network[["source", "target"]].to_numpy()
    return int(pairs.max()) + 1, pairs, network["weight"].to_numpy()


def scc(network):
    from chszlablib import Decomposition, Graph

    n_nodes, pairs, weights = _columns(network)
    half = sparse.csr_array((weights, pairs.T), shape=(n_nodes, n_nodes))
    whole = half + half.T
    graph = Graph.from_csr(whole.indptr, whole.indices, edge_weights=whole.data)
    return lambda: Decomposition.correlation_clustering(graph, seed=0).assignment


def gaec_kl(network):
    from bioimage_cpp.graph import UndirectedGraph, multicut

    n_nodes, pairs, weights = _columns(network)
    graph = UndirectedGraph.from_edges(n_nodes, pairs.astype(np.uint64))
    chain = multicut.ChainedMulticutSolvers(
        [multicut.GreedyAdditiveMulticut(), multicut.KernighanLinMulticut()]
    )
    return lambda: chain.optimize(multicut.MulticutObjective(graph, weights.astype(float)))


def leiden(network):
    import igraph
    import leidenalg

    n_nodes, pairs, weights = _columns(network)
    graph = igraph.Graph(n_nodes, pairs)
    settings = {
        "weights": weights.tolist(),
        "resolution_parameter": 0,
        "n_iterations": -1,
        "seed": 0,
    }
    quality = leidenalg.CPMVertexPartition
    return lambda: np.array(leidenalg.find_partition(graph, quality, **settings).membership)


PEERS = {"SCC": scc, "GAEC + KL": gaec_kl, "leidenalg": leiden}
