"""The `embedding` and `distances` methods. Each describes only the items that it was given."""

from typing import Any

import numpy as np
import pyarrow as pa

from clustering.arrays import Floats
from clustering.estimators.base import MethodEstimator
from clustering.geometry.distances import pairwise_matrix
from clustering.geometry.embedding import embed
from clustering.options.geometry import DistancesOptions, EmbeddingOptions


class SpectralEmbedding(MethodEstimator, method="embedding", options=EmbeddingOptions):
    """Coordinates: an eigenmap, commute times, or the Euclidean embedding of a kernel.

    After `fit`, `embedding_` has a row for each of `ids_`, and `result_` says what it is.
    """

    embedding_: Floats

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).embedding_

    def _run(
        self, ids: pa.ChunkedArray, data: Any, options: EmbeddingOptions, rng: np.random.Generator
    ) -> None:
        result = embed(data, options, rng)
        self._publish(result.about, result.warnings, embedding=result.array)


class PairwiseMatrix(MethodEstimator, method="distances", options=DistancesOptions):
    """The matrix of distances or the kernel, and whether it is of negative type.

    After `fit`, `matrix_` has a row and a column for each of `ids_`, and `result_` says what it is.
    """

    matrix_: Floats

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).matrix_

    def _run(
        self, ids: pa.ChunkedArray, data: Any, options: DistancesOptions, rng: np.random.Generator
    ) -> None:
        result = pairwise_matrix(data, options, rng)
        self._publish(result.about, result.warnings, matrix=result.array)
