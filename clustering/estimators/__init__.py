"""scikit-learn estimators: thin doors on the very functions that a worker calls."""

from clustering.estimators.agreement import ConsensusClustering, CorrelationClustering
from clustering.estimators.geometry import PairwiseMatrix, SpectralEmbedding
from clustering.estimators.spectral import SpectralClustering
from clustering.parallel import use_threads

__all__ = [
    "ConsensusClustering",
    "CorrelationClustering",
    "PairwiseMatrix",
    "SpectralClustering",
    "SpectralEmbedding",
    "use_threads",
]
