"""Linear maps under which Euclidean distance is the wanted distance between numbers."""

from dataclasses import dataclass

import numpy as np

from clustering.arrays import Floats

# A direction with less than this share of the largest variance is rounding, not data.
NULL_VARIANCE = 1e-10


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    matrix: Floats

    def apply(self, numbers: Floats) -> Floats:
        """Map (n, p) numbers to coordinates. A missing number stands at its column's mean."""
        return np.nan_to_num(numbers - self.centre) @ self.matrix


def fit_mahalanobis(numbers: Floats) -> Scaling:
    """Whiten with the non-null eigenvalues only, so that collinear columns are harmless."""
    centre = np.nanmean(numbers, axis=0)
    centred = np.nan_to_num(numbers - centre)
    # Standardising first keeps a column in tiny units from passing for a null direction.
    spreads = np.abs(centred).max(axis=0, initial=np.finfo(float).tiny)
    standard = centred / spreads
    variances, axes = np.linalg.eigh(standard.T @ standard / max(len(numbers) - 1, 1))
    kept = variances > NULL_VARIANCE * variances.max(initial=0)
    return Scaling(centre, axes[:, kept] / np.sqrt(variances[kept]) / spreads[:, None])
