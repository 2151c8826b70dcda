"""What a user of other tools would run on the same CSV."""

import io
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, SpectralClustering


def prepared(content):
    """Standardised numbers beside one-hot categories."""
    frame = pd.read_csv(io.BytesIO(content))
    numbers = frame.select_dtypes("number")
    parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()]
    if others := [name for name in frame if name not in numbers]:
        parts.append(pd.get_dummies(frame[others], dtype=float).to_numpy())
    return np.hstack(parts)


def kmeans(content, count):
    return KMeans(count, n_init=1, random_state=0).fit_predict(prepared(content))


def spectral(content, count, solver="lobpcg"):
    """scikit-learn's quickest set-up: lobpcg on tables, and multigrid in the plane."""
    model = SpectralClustering(
        count,
        affinity="nearest_neighbors",
        n_neighbors=15,
        eigen_solver=solver,
        assign_labels="cluster_qr",
        n_jobs=-1,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit_predict(prepared(content))


def prototypes(content, count):
    from kmodes.kprototypes import KPrototypes

    frame = pd.read_csv(io.BytesIO(content))
    numbers = frame.select_dtypes("number")
    frame[numbers.columns] = (numbers - numbers.mean()) / numbers.std()
    categorical = [at for at, name in enumerate(frame) if name not in numbers]
    return KPrototypes(count, n_init=1, random_state=0).fit_predict(frame, categorical=categorical)
