"""Spectral clustering of a graph that the caller gave, as similarities or edges."""

import numpy as np

from clustering.errors import OptionError
from clustering.graph.components import components
from clustering.graph.graph import Graph
from clustering.graph.objectives import normalised_cut
from clustering.labels import largest_first
from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from clustering.result import Result
from clustering.spectral.diagnostics import diagnose
from clustering.spectral.networks.borders import moved_nodes
from clustering.spectral.networks.components import propose
from clustering.spectral.selection import select


def cluster_graph(
    graph: Graph, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    size, asked = graph.n_nodes, options.n_clusters
    if isinstance(asked, int) and asked > size:
        raise OptionError(
            "too_many_clusters", f"n_clusters is {asked:,}, but the graph has only {size:,} nodes."
        )
    progress("eigensolve", 0.3)
    parts = components(graph.weights, graph.sample_weight)
    candidates = propose(graph, parts, options, rng)
    chosen = select(candidates)
    # A cut of the strongest links alone would be undone by a lower cut of them all.
    if options.moves_borders and not chosen.partition.spectrum.graph.is_sparsified:
        progress("refining", 0.8)
        chosen = chosen.relabelled(moved_nodes(graph, chosen.labels, chosen.confidence))
    labels = largest_first(chosen.labels)
    summary, warnings = diagnose(chosen, candidates, labels, chosen.embedding, rng)
    whole = {"n_components": int(parts.max()) + 1, "normalised_cut": normalised_cut(graph, labels)}
    # Unless its rows have unit length, its scale follows the weights' and may not fit in float32.
    unit = 1 if options.laplacian == "symmetric" else np.abs(chosen.embedding).max()
    return Result(
        summary=summary | whole,
        warnings=chosen.warnings + warnings,
        labels=labels,
        confidence=chosen.confidence,
        embedding=(chosen.embedding / unit).astype(np.float32),
    )
