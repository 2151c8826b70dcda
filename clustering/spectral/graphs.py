"""Spectral clustering of what is not a table: distances, a kernel, similarities or edges."""

from dataclasses import replace

import numpy as np

from clustering.affinity.graph import Graph
from clustering.arrays import Weights
from clustering.cutting.pieces import divide_pieces
from clustering.cutting.refine import refined
from clustering.eigensolve.components import components
from clustering.eigensolve.cut import normalised_cut
from clustering.errors import OptionError
from clustering.labels import largest_first
from clustering.options.spectral import METRIC_KINDS, SpectralOptions
from clustering.pairwise.adjacency import given_graph
from clustering.pairwise.edges import Edges
from clustering.pairwise.lookup import as_table
from clustering.pairwise.squares import given_squares
from clustering.reporting import Progress, silent
from clustering.spectral.result import SpectralResult, assess
from clustering.spectral.tables import cluster_table
from clustering.trust.stability import stability


def cluster_pairs(
    data: Edges | Weights,
    options: SpectralOptions,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> SpectralResult:
    """`data` is a square matrix, which may be sparse for similarities and edges; or else Edges."""
    progress("checking", 0.15)
    if options.kind in METRIC_KINDS:
        squares = given_squares(data, options)
        table, metric = as_table(squares.matrix)
        result = cluster_table(table, options, rng, progress, metric)
        return replace(result, warnings=squares.warnings + result.warnings, model=None)
    graph, warnings = given_graph(data, options)
    result = _cluster_graph(graph, options, rng, progress)
    return replace(result, warnings=warnings + result.warnings)


def _cluster_graph(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> SpectralResult:
    size, asked = len(graph.masses), options.n_clusters
    if isinstance(asked, int) and asked > size:
        raise OptionError(
            "too_many_clusters", f"n_clusters is {asked:,}, but the graph has only {size:,} nodes."
        )
    progress("eigensolve", 0.3)
    pieces = components(graph.weights, graph.masses)
    division = divide_pieces(graph, pieces, options, rng)
    # A cut of the strongest links alone would be undone by a lower cut of them all.
    if options.refines and division.graph.about["graph"] == "given":
        progress("refining", 0.8)
        division = refined(division, graph)
    labels, spectrum = largest_first(division.labels), division.spectrum
    stabilities = stability(division.embedding, labels, rng)
    about, doubts = assess(labels, stabilities, division.evidence, division.structured)
    about |= spectrum.about | {
        "n_components": int(pieces.max()) + 1,
        "normalised_cut": normalised_cut(graph, labels),
        "affinity": division.graph.about,
    }
    warnings = division.warnings + doubts + spectrum.warnings
    # Unless its rows have unit length, its scale follows the weights' and may not fit in float32.
    unit = 1 if options.laplacian == "symmetric" else np.abs(division.embedding).max()
    embedding = (division.embedding / unit).astype(np.float32)
    return SpectralResult(labels, embedding, division.confidence, about, warnings)
