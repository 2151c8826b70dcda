"""The `distances` method: the pairwise matrix in any of its three forms."""

import numpy as np

from clustering.data.dataset import Pairwise
from clustering.errors import OptionError
from clustering.geometry.negative_type import negative_type
from clustering.geometry.sources import squares_of
from clustering.linalg.scaling import covariance_map, double_centred
from clustering.options.spectral import DistancesOptions
from clustering.parallel import cached_blocks, parallel_map
from clustering.reporting import Progress
from clustering.result import Result


def pairwise_matrix(
    dataset: Pairwise, options: DistancesOptions, rng: np.random.Generator, progress: Progress
) -> Result:
    progress("distances", 0.2)
    instead = "Send a sample, or use the method 'embedding' for coordinates."
    squares, source = squares_of(dataset, options, rng, instead)
    matrix, form = squares.matrix, options.form
    if options.origin is not None and options.origin >= len(matrix):
        raise OptionError(
            "invalid_option",
            f"origin is {options.origin}, but the items count from 0 to {len(matrix) - 1}.",
        )
    progress("negative_type", 0.6)
    verdict = negative_type(squares)
    if form == "kernel":
        origin = options.origin
        matrix = double_centred(matrix) if origin is None else covariance_map(matrix, origin)
    elif form == "distances":
        # The caller's own matrix, if it was given squared, is not ours to overwrite.
        roots = np.empty_like(matrix) if options.squared else matrix
        parallel_map(
            lambda rows: np.sqrt(matrix[rows], out=roots[rows]), cached_blocks(*matrix.shape)
        )
        matrix = roots
    labelled = {"output": form} | ({} if form == "kernel" else {"squared": form != "distances"})
    return Result(summary=labelled | verdict | source, warnings=squares.warnings, matrix=matrix)
