"""The only classes that a model file can hold.

The name on the left is what files say, so it never changes. The class may move or be renamed.
"""

# Named rather than imported, so that a model loads only the mathematics that it uses.
CLASSES = {
    "saved_model": "worker.models.codec.SavedModel",
    "spectral_model": "clustering.spectral.model.SpectralModel",
    "field": "clustering.table.columns.Field",
    "graph_placer": "clustering.spectral.placers.GraphPlacer",
    "one_cluster": "clustering.spectral.placers.Everyone",
    "mixture": "clustering.refinement.mixture.Mixture",
    "components": "clustering.refinement.mixture.Components",
    "cell_reader": "clustering.refinement.cells.CellReader",
    "taming": "clustering.distances.taming.Taming",
    "links": "clustering.affinity.links.Links",
    "assignment": "clustering.kmeans.assignment.Assignment",
    "levels": "clustering.distances.levels.Levels",
    "numeric_distance": "clustering.distances.numeric.NumericDistance",
    "filler": "clustering.distances.filling.Filler",
    "gower_metric": "clustering.distances.gower.GowerMetric",
    "hamming_euclidean_metric": "clustering.distances.hamming.HammingEuclideanMetric",
    "auto_metric": "clustering.distances.auto.AutoMetric",
    "association_metric": "clustering.distances.association.AssociationMetric",
}
