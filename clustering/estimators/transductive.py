"""The estimators that describe only the items of the fit, and so have no `predict`."""

from typing import Any

from sklearn.base import ClusterMixin

from clustering.arrays import Floats
from clustering.estimators.base import MethodEstimator


class CorrelationClustering(
    ClusterMixin, MethodEstimator, method="correlation", without=("n_clusters",)
):
    """The labels that least contradict pairwise evidence.

    After `fit`, `labels_` and `agreement_` have an entry for each of `ids_`, and `cost_` is the
    weight of the evidence that the labels contradict.
    """


class ConsensusClustering(ClusterMixin, MethodEstimator, method="consensus"):
    """The labels that agree most with several clusterings, given or made from a table.

    After `fit`, `labels_` and `agreement_` have an entry for each row.
    """


class SpectralEmbedding(MethodEstimator, method="embedding"):
    """Coordinates: an eigenmap, commute times, or the Euclidean embedding of a kernel.

    After `fit`, `embedding_` has a row for each of `ids_`, and `result_` says what it is.
    """

    embedding_: Floats

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).embedding_


class PairwiseMatrix(MethodEstimator, method="distances"):
    """The matrix of distances or the kernel, and whether it is of negative type.

    After `fit`, `matrix_` has a row and a column for each of `ids_`, and `result_` says what it is.
    """

    matrix_: Floats

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).matrix_
