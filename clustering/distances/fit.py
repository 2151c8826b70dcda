"""The named distances. A new one is a `Metric` in its own file and a line here."""

import numpy as np

from clustering.data.table import FeatureTable
from clustering.distances.association import fit_association
from clustering.distances.auto import fit_auto
from clustering.distances.gower import fit_gower
from clustering.distances.hamming import fit_hamming_euclidean
from clustering.distances.metric import Metric
from clustering.options.table import TableOptions

FITTERS = {
    "auto": fit_auto,
    "association": fit_association,
    "hamming_euclidean": fit_hamming_euclidean,
    "gower": fit_gower,
}


def fit_metric(table: FeatureTable, options: TableOptions, rng: np.random.Generator) -> Metric:
    return FITTERS[options.distance](table, options, rng)
