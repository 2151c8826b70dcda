"""What a model file holds. docs/models.md explains each member.

The names here are the file's. A class may move, or rename a field, without a new format: change
its record's path, or give the member an `attribute`. Any other change needs a migration.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from clustering.model.members import Array, Many, OneOf, Record, Scalar

# Levels are indexed in int32, and points may be float32.
MOST_COUNTED, LARGEST_FLOAT32 = 2**31 - 1, 3e38
# The types of column, and the notations that the cells of each may have.
NOTATIONS = {
    "numeric": ("", "point", "comma"),
    "datetime": ("", "day_first", "month_first", "counted"),
    "ordinal": ("",),
    "categorical": ("",),
}


def _choice(*names: str) -> Scalar:
    return Scalar(str, rule=lambda name: name in names)


def _positive(values: Any) -> Any:
    return values > 0


def _not_negative(values: Any) -> Any:
    return values >= 0


def _field_sizes(fields: Any) -> dict[str, Any]:
    # A column's codes are its levels, then one for an unseen level and one for a missing cell.
    n_codes = [len(field.levels) + 2 for field in fields if field.is_categorical]
    counts = {"n_numeric": len(fields) - len(n_codes), "n_categorical": len(n_codes)}
    return counts | {"n_columns": len(fields), "n_codes": n_codes}


def _level_sizes(levels: Any) -> dict[str, Any]:
    n_slots = [own.n_groups + 1 for own in levels]
    counts = {"n_indicators": sum(n_slots), "n_deltas": sum(n**2 for n in n_slots)}
    return counts | {"n_codes": [len(own.lookup) for own in levels], "n_slots": n_slots}


def _auto_sizes(metric: Any) -> dict[str, Any]:
    shapes = [own.shape for own in metric.level_coordinates]
    n_coordinates = len(metric.encoder.means) + sum(width for _, width in shapes)
    width = n_coordinates if metric.axes is None else metric.axes.shape[1]
    return {"n_slots": [n for n, _ in shapes], "n_coordinates": n_coordinates, "width": width}


def _two_block_sizes(metric: Any) -> dict[str, Any]:
    n_coordinates = len(metric.numeric.centre) + (metric.numeric.name == "cosine")
    return {"width": n_coordinates + metric.n_categorical}


def _nodes_suit_metric(graph: Any) -> Any:
    metric, nodes = graph.metric, graph.extension.nodes
    name = METRIC.record_of(metric).name
    if name == "association":
        # A compiled loop indexes with these groups, and checks no bounds.
        groups, most = metric.split(nodes)[1], [own.n_groups for own in metric.levels]
        if np.any(groups != np.clip(np.rint(groups), 0, most)):
            return False
    return name == "gower" or not np.isnan(nodes).any()


def _names_agree(model: Any) -> bool:
    names = [field.name for field in model.fields] + [model.id_column] * bool(model.id_column)
    return len(set(names) & set(model.input_columns)) == len(names)


TEXT, POSITIVE = Scalar(str), Scalar(float, rule=_positive)
SHARE, NEGATIVE = Scalar(float, rule=lambda x: 0 <= x <= 1), Scalar(float, rule=lambda x: x < 0)
LIMIT = Scalar(float, rule=lambda x: 0 < x < LARGEST_FLOAT32)
# The square of a distance must fit in float32.
SPREADS = Scalar(float, rule=lambda x: 0 < x <= 1e12)
COUNT = Scalar(int, rule=lambda n: 0 < n <= MOST_COUNTED)

# fmt: off
FIELD = Record("field", "data.column_types.Field", {
    "name": TEXT,
    "type": TEXT,
    "levels": Many(TEXT),
    "notation": Scalar(str, attribute="spelling"),
    "missing_code": Scalar(float, optional=True),
    "century_pivot": Scalar(int, rule=lambda year: 0 <= year <= 100),
    "n_dates_sampled": COUNT,
    "largest_number": POSITIVE,
}, rule=lambda field: field.spelling in NOTATIONS[field.type])

LEVELS = Many(Record("levels", "features.encoder.Levels", {
    "lookup": Array("*", below=MOST_COUNTED),
    "n_groups": COUNT,
}, rule=lambda levels: levels.lookup.max() == levels.n_groups), sizes=_level_sizes)

ENCODER = Record("feature_encoder", "features.encoder.FeatureEncoder", {
    "transform": Record("robust_transform", "features.transform.RobustTransform", {
        "medians": Array("n_numeric 1"),
        "spreads": Array("n_numeric 1", rule=_positive),
        "largest_scaled": LIMIT,
        "skewed_columns": Array("n_skewed", below="n_numeric", attribute="skewed"),
        "asinh_origins": Array("n_skewed 1", attribute="origins"),
        "asinh_scales": Array("n_skewed 1", rule=_positive, attribute="bends"),
        "centres": Array("n_numeric 1"),
        "ranges": Array("n_numeric 1", rule=_positive),
        "lower_fences": Array("n_numeric 1", attribute="lows"),
        "upper_fences": Array("n_numeric 1", attribute="highs"),
        "tail_scale": LIMIT,
    }, rule=lambda transform: transform.lows <= transform.highs),
    "means": Array("n_numeric 1"),
    "levels": LEVELS,
})

GOWER = Record("gower", "distances.gower.GowerMetric", {
    "minima": Array("n_numeric", attribute="lows"),
    "ranges": Array("n_numeric", rule=_positive),
    "most_spreads": SPREADS,
    "weights": Array("n_columns", rule=_positive),
    "disjoint_distance": POSITIVE,
})

NUMERIC = Record("numeric_distance", "distances.numeric.NumericDistance", {
    "name": _choice("mahalanobis", "standardised", "range_scaled", "raw", "cosine"),
    "imputer": Record("gower_imputer", "distances.numeric.GowerImputer", {
        "gower": GOWER,
        "donors": Array("* n_columns", allow_nan=True, rule=len),
        "n_donors": COUNT,
        "means": Array("n_numeric"),
    }),
    "centre": Array("n_numeric"),
    "spreads": Array("n_numeric", rule=_positive),
    "most_spreads": SPREADS,
    "whitening": Array("n_numeric n_numeric", optional=True),
    "weights": Array("n_numeric", rule=_not_negative),
    "factor": Scalar(float, rule=_not_negative),
    "rounding": SHARE,
})

METRIC = OneOf((
    Record("auto", "distances.auto.AutoMetric", {
        "encoder": ENCODER,
        "level_coordinates": Many(Array("* *", allow_nan=True)),
        "weights": Array("n_columns", rule=_not_negative, attribute="factors"),
        "relevance": Array("n_columns", attribute="evidence"),
        "association": Array("n_columns", attribute="strength"),
        "donors": Array("* n_coordinates", rule=len),
        "n_donors": COUNT,
        "axes": Array("n_coordinates *", optional=True),
    }, sizes=_auto_sizes),
    Record("association", "distances.association.AssociationMetric", {
        "numeric": NUMERIC,
        "levels": LEVELS,
        "deltas": Array("n_deltas"),
        "weights": Array("n_categorical", attribute="factors"),
        "categorical_weight": SHARE,
    }, sizes=_two_block_sizes),
    Record("hamming_euclidean", "distances.hamming.HammingEuclideanMetric", {
        "numeric": NUMERIC,
        "weights": Array("n_categorical", rule=_not_negative, attribute="mismatches"),
        "categorical_weight": SHARE,
        "weight_searched": Scalar(bool, attribute="searched"),
    }, sizes=_two_block_sizes),
    replace(GOWER, sizes=lambda metric: {"width": len(metric.weights)}),
))

GRAPH = Record("graph", "model.model.GraphPredictor", {
    "metric": METRIC,
    "extension": Record("nystrom", "graph.nystrom.NystromExtension", {
        "nodes": Array("n_nodes width", allow_nan=True, rule=len),
        "sample_weight": Array("n_nodes", rule=_positive),
        "bandwidths": Array("n_nodes", rule=_positive, attribute="widths"),
        "n_neighbours": replace(COUNT, optional=True),
        "regularisation": Scalar(float, rule=_not_negative),
        "same_node": SHARE,
        "least_log_affinity": NEGATIVE,
    }, rule=lambda extension: (extension.n_neighbours or 0) <= len(extension.nodes)),
    "eigenvectors": Array("n_nodes n_clusters"),
    "inverse_eigenvalues": Array("n_clusters", rule=_positive),
    "laplacian": _choice("symmetric", "random_walk", "unnormalised"),
    "assignment": Record("assignment", "linalg.assignment.Assignment", {
        "centres": Array("n_centres n_clusters", rule=len),
        "labels": Array("n_centres", below="n_clusters"),
        "least_square": Scalar(float, rule=lambda share: 0 < share < 1),
    }),
}, rule=_nodes_suit_metric)

MIXTURE = Record("mixture", "mixture.model.Mixture", {
    "encoder": Record("mixture_encoder", "mixture.encoder.MixtureEncoder", {
        "features": ENCODER,
        "axes": Array("n_numeric *", optional=True),
    }, sizes=lambda own: {"width": len(own.features.means if own.axes is None else own.axes.T)}),
    "components": Record("components", "mixture.model.Components", {
        "log_priors": Array("n_clusters"),
        "means": Array("n_clusters width"),
        "whitening": Array("width width", rule=lambda w: w.diagonal() > 0, attribute="whitener"),
        "variances": Array("width", rule=_positive),
        "log_level_probabilities": Array("n_indicators n_clusters", attribute="log_level_shares"),
    }),
    "discriminants": Array("* n_clusters", rule=lambda axes: len(axes) == axes.shape[1] + 1),
    "least_deviance": Scalar(float),
    "least_log_odds": NEGATIVE,
})

CONSTANT = Record(
    "constant", "model.model.ConstantPredictor", {}, sizes=lambda _: {"n_clusters": 1}
)
PREDICTOR = OneOf((GRAPH, MIXTURE, CONSTANT))

ROOT = Record("model", "model.model.SpectralModel", {
    "input_columns": Many(TEXT, rule=lambda names: len(set(names)) == len(names)),
    "id_column": Scalar(str, optional=True),
    "fields": Many(FIELD, sizes=_field_sizes),
    "cluster_numbers": Array(
        "n_clusters", below="n_clusters", attribute="numbering",
        rule=lambda numbers: len(set(numbers)) == len(numbers) > 0,
    ),
    "predictor": PREDICTOR,
    "far_threshold": Scalar(float, rule=_not_negative),
    "bounds": Array("n_numeric 2", rule=lambda bounds: bounds[:, 0] <= bounds[:, 1]),
}, rule=_names_agree)
# fmt: on
