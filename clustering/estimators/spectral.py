"""The `spectral` method, which on a table also labels new rows."""

from typing import Any

from sklearn.base import ClusterMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from clustering.arrays import Integers
from clustering.data.raw import ColumnSpec
from clustering.errors import InputError
from clustering.estimators.base import MethodEstimator
from clustering.estimators.inputs import raw_table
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
