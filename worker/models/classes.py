"""The only classes that a model file can hold.

The name on the left is what files say, so it never changes. The class may move or be renamed.
"""

# Named rather than imported, so that a model loads only the mathematics that it uses.
CLASSES = {
    "saved_model": "worker.models.codec.SavedModel",
    "spectral_model": "clustering.model.model.SpectralModel",
    "field": "clustering.data.column_types.Field",
    "graph_placer": "clustering.model.predictors.GraphPredictor",
    "one_cluster": "clustering.model.predictors.ConstantPredictor",
    "mixture": "clustering.mixture.model.Mixture",
    "components": "clustering.mixture.model.Components",
    "cell_reader": "clustering.mixture.encoder.MixtureEncoder",
    "taming": "clustering.features.transform.RobustTransform",
    "links": "clustering.graph.nystrom.NystromExtension",
    "assignment": "clustering.linalg.assignment.Assignment",
    "levels": "clustering.features.levels.Levels",
    "numeric_distance": "clustering.distances.numeric.NumericDistance",
    "filler": "clustering.distances.filling.Filler",
    "gower_metric": "clustering.distances.gower.GowerMetric",
    "hamming_euclidean_metric": "clustering.distances.hamming.HammingEuclideanMetric",
    "auto_metric": "clustering.distances.auto.AutoMetric",
    "association_metric": "clustering.distances.association.AssociationMetric",
}
