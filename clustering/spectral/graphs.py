"""Spectral clustering of what is not a table: distances, a kernel, similarities or edges."""

import numpy as np

from clustering.errors import OptionError
from clustering.graph.components import components
from clustering.graph.graph import Graph
from clustering.graph.objectives import normalised_cut
from clustering.labels import largest_first
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.result import Result
from clustering.spectral.networks.pieces import divide_pieces
from clustering.spectral.networks.refine import refined
from clustering.spectral.result import assess
from clustering.spectral.stability import stability


def cluster_graph(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    size, asked = graph.n_nodes, options.n_clusters
    if isinstance(asked, int) and asked > size:
        raise OptionError(
            "too_many_clusters", f"n_clusters is {asked:,}, but the graph has only {size:,} nodes."
        )
    progress("eigensolve", 0.3)
    pieces = components(graph.weights, graph.sample_weight)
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
    return Result(
        summary=about,
        warnings=warnings,
        labels=labels,
        confidence=division.confidence,
        embedding=embedding,
    )
