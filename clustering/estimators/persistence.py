"""A fitted estimator as the model file that the service and the command line also use."""

from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clustering.errors import InputError
from clustering.estimators.inputs import are_names
from clustering.estimators.spectral import SpectralClustering
from clustering.model.file import decode_model, encode_model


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
