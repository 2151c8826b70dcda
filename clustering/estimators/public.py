"""An estimator for each method, and the model file of the one that can label new rows."""

from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from clustering.arrays import Floats, Integers
from clustering.data.raw import ColumnSpec
from clustering.errors import InputError
from clustering.estimators.base import MethodEstimator
from clustering.estimators.inputs import are_names, raw_table
from clustering.model.file import decode_model, encode_model
from clustering.model.model import PredictionDetails, SpectralModel, predict_rows
from clustering.parallel import use_threads


def _leaves_a_model(estimator: MethodEstimator) -> bool:
    if estimator.kind not in ("table", None):
        raise AttributeError("Only the kind 'table' has columns that say where a new row lies.")
    return True


class SpectralClustering(ClusterMixin, MethodEstimator, method="spectral"):
    """Clusters from the eigenvectors of a graph Laplacian.

    After `fit`, `labels_`, `confidence_` and `embedding_` have an entry for each of `ids_`, and
    `clusters_` gives each cluster's size and stability and, for a table, its reasons.
    """

    model_: SpectralModel

    def __sklearn_is_fitted__(self) -> bool:
        """One from `load_model` has a model and no result."""
        return hasattr(self, "model_") or super().__sklearn_is_fitted__()

    @available_if(_leaves_a_model)
    def predict(self, X: Any) -> Integers:
        """The cluster of each new row."""
        return self.predict_details(X).labels

    @available_if(_leaves_a_model)
    def predict_details(self, X: Any) -> PredictionDetails:
        """Each new row's label, confidence and flags.

        Columns are matched by name when both tables have names, and otherwise by position.
        """
        check_is_fitted(self, "model_")
        X, names = self._validated(X, fitting=False), list(self.model_.input_columns)
        raw = raw_table(X, ColumnSpec.for_new_rows(self.model_.fields, None, names))
        cells, both_named = raw.cells, raw.has_header and hasattr(self, "feature_names_in_")
        # DataFrames that merely number their columns still name them, in whatever order.
        if not (both_named or set(names) <= set(cells.column_names)):
            if cells.num_columns != len(names):
                raise InputError(
                    "missing_column",
                    f"X has {cells.num_columns} columns, but the fit had {len(names)}.",
                )
            cells = cells.rename_columns(names)
        with use_threads():
            return predict_rows(self.model_, cells)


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


def save_model(estimator: BaseEstimator, path: str | PathLike[str] | BinaryIO) -> None:
    """Write what `predict` needs, to a path or a binary file. The fit's result is not kept."""
    check_is_fitted(estimator)
    if not (isinstance(estimator, SpectralClustering) and hasattr(estimator, "model_")):
        raise InputError("no_model", "Only SpectralClustering, fitted to a table, leaves a model.")
    write = Path(path).write_bytes if isinstance(path, str | PathLike) else path.write
    write(encode_model(estimator.model_))


def load_model(path: str | PathLike[str] | BinaryIO) -> SpectralClustering:
    """An estimator that predicts as the saved one did, from a path or a binary file."""
    content = Path(path).read_bytes() if isinstance(path, str | PathLike) else path.read()
    model = decode_model(content)
    estimator = SpectralClustering(model.n_clusters, id_column=model.id_column)
    estimator.model_, estimator.n_clusters_ = model, model.n_clusters
    estimator.n_features_in_ = len(model.input_columns)
    if are_names(list(model.input_columns)):
        estimator.feature_names_in_ = np.array(model.input_columns, object)
    return estimator
