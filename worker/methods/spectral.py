"""The `spectral` method."""

from collections.abc import Iterator

import numpy as np

from clustering.options.spectral import SpectralOptions
from clustering.reporting import Progress
from worker.methods import spectral_table
from worker.methods.output import Output, Rehearsal
from worker.reading.sheet import Sheet


def run(
    sheet: Sheet, options: SpectralOptions, rng: np.random.Generator, progress: Progress
) -> Output:
    return spectral_table.run(sheet, options, rng, progress)


def rehearsals() -> Iterator[Rehearsal]:
    yield from spectral_table.rehearsals()
