"""Brings the tree of an older model file up to date, one format at a time.

A step knows only its own two formats, and never changes once released. What it does not recognise
it passes on for the schema to refuse.
"""

from typing import Any

import numpy as np

from clustering.model.members import TAG, require

# For each class of format 1: its record in format 2, its renamed members, and the constants with
# which the code of that time predicted.
# fmt: off
FORMAT_1: dict[str, tuple[str, dict[str, str], dict[str, Any]]] = {
    "saved_model": ("saved_model", {"names": "input_columns"}, {}),
    "spectral_model": ("model", {
        "placer": "predictor", "numbering": "cluster_numbers", "reach": "far_threshold",
    }, {}),
    "field": ("field", {"spelling": "notation"}, {
        "century_pivot": 45, "n_dates_sampled": 300, "largest_number": 1e150,
    }),
    "one_cluster": ("constant", {}, {}),
    "graph_placer": ("graph", {
        "links": "extension", "vectors": "eigenvectors", "gains": "inverse_eigenvalues",
    }, {}),
    "links": ("nystrom", {
        "masses": "sample_weight", "widths": "bandwidths", "count": "n_neighbours",
        "teleport": "regularisation",
    }, {"same_node": 1e-9, "least_log_affinity": -60}),
    "assignment": ("assignment", {}, {"least_square": 1e-30}),
    "mixture": ("mixture", {"reader": "encoder", "floor": "least_deviance"}, {
        "least_log_odds": -40,
    }),
    "cell_reader": ("mixture_encoder", {}, {}),
    "components": ("components", {
        "whitener": "whitening", "log_level_shares": "log_level_probabilities",
    }, {}),
    "taming": ("robust_transform", {
        "skewed": "skewed_columns", "origins": "asinh_origins", "bends": "asinh_scales",
        "lows": "lower_fences", "highs": "upper_fences",
    }, {"tail_scale": 0.15, "largest_scaled": 1e30}),
    "levels": ("levels", {"count": "n_groups"}, {}),
    "auto_metric": ("auto", {
        "places": "level_coordinates", "factors": "weights", "evidence": "relevance",
        "strength": "association",
    }, {"n_donors": 3}),
    "association_metric": ("association", {"cells": "deltas", "factors": "weights"}, {}),
    "hamming_euclidean_metric": ("hamming_euclidean", {
        "mismatches": "weights", "searched": "weight_searched",
    }, {}),
    "gower_metric": ("gower", {"lows": "minima", "unknown": "disjoint_distance"}, {
        "most_spreads": 1e9,
    }),
    "numeric_distance": ("numeric_distance", {"filler": "imputer"}, {
        "most_spreads": 1e9, "rounding": 4e-15,
    }),
    "filler": ("gower_imputer", {}, {"n_donors": 7}),
}
# fmt: on


def from_format_1(tree: dict[str, Any]) -> dict[str, Any]:
    saved = _record_of_class(tree.pop("saved"))
    require(saved.pop(TAG) == "saved_model", "The root is not a model.")
    model = saved.pop("model")
    spans = model.pop("spans")
    spans = spans if spans.size else spans.reshape(0, 2)
    return tree | {"model": _merged(model, saved, {"bounds": 2 * spans - spans[:, ::-1]})}


def _record_of_class(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_record_of_class, node))
    if not isinstance(node, dict):
        return node.item() if isinstance(node, np.ndarray) and not node.ndim else node
    require(node.keys() == {"class", "members"}, "Expected a class.")
    name, renamed, constants = FORMAT_1[node["class"]]
    members = ({renamed.get(k, k): _record_of_class(v)} for k, v in node["members"].items())
    record = _merged({TAG: name}, constants, *members)
    if slot := {"auto": "encoder", "mixture_encoder": "features"}.get(name):
        shared = {"transform": record.pop("taming")} | {
            k: record.pop(k) for k in ("means", "levels")
        }
        return _merged(record, {slot: {TAG: "feature_encoder"} | shared})
    return record


def _merged(*parts: dict[str, Any]) -> dict[str, Any]:
    merged = {key: value for part in parts for key, value in part.items()}
    require(len(merged) == sum(map(len, parts)), "A member is given twice.")
    return merged


# The first step leads from format 1 to 2, and so on.
MIGRATIONS = (from_format_1,)
