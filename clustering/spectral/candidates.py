"""The candidates for a table: at each k that a family favours, a compact one and a shaped one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustering.arrays import Points
from clustering.graph.graph import normalised_cut
from clustering.graph.partition import cut
from clustering.mixture.em import STEPS, EMResult
from clustering.mixture.split_merge import add_outlier_clusters, split_merge
from clustering.model.model import Predictor, predict_in_blocks
from clustering.options.spectral import SpectralOptions
from clustering.parallel import parallel_map_seeded
from clustering.spectral.compact import EVEN_GAIN, Mixtures
from clustering.spectral.evidence import Evidence
from clustering.spectral.kernels import Kernel, Kernels
from clustering.spectral.selection import Candidate, Scores
from clustering.spectral.shapes import Shapes, cut_of

# Groups that lie apart may hold this many more clusters, which touch.
TOUCHING = 2
# With variances this many times apart, a shared covariance would cut up the widest group.
UNLIKE_SPREADS = 30


@dataclass(frozen=True, kw_only=True)
class TableCandidate(Candidate):
    kernel: Kernel
    # The mixture that refined the kernel's cut, if one did.
    mixture: EMResult | None = None
    # Builds what labels any row, and gives the outlier score at which one is far.
    predictor: Callable[[], tuple[Predictor, float]]

    @property
    def is_compact(self) -> bool:
        return self.mixture is not None or self.partition.spectrum.graph.is_wide


def propose(
    kernels: Kernels, options: SpectralOptions, rng: np.random.Generator
) -> list[TableCandidate]:
    families = Families(kernels, options, rng)
    shapes, mixtures = families.shapes, families.mixtures
    if isinstance(options.n_clusters, int):
        return families.at(options.n_clusters, shapes.evidence)
    if not kernels.wide:
        return families.at(shapes.evidence.best, shapes.evidence)
    n_groups = shapes.n_separated()
    evidence = mixtures.evidence() if mixtures else kernels.wide[0].evidence
    favoured = families.at(evidence.best, evidence)
    if not n_groups:
        return favoured
    groups = favoured if n_groups == evidence.best else families.at(n_groups, shapes.evidence)
    # Categories part clusters too, so beside them only the shaped cut itself is separated.
    plain = kernels.categories is None
    groups = [one.scored(separated=plain or not one.is_compact) for one in groups]
    if n_groups == evidence.best:
        return groups
    touch = plain and _hold_more(groups[-1], favoured[0], kernels.sample.points)
    return [*(one.scored(separated=touch) for one in favoured), *groups]


def _hold_more(groups: TableCandidate, finer: TableCandidate, points: Points) -> bool:
    """Whether separated groups hold a few more clusters, which gain more than slices would."""
    if finer.scores.gain is None or groups.scores.gain is None:
        return False
    spreads = [points[groups.labels == at].var(axis=0).sum() for at in np.unique(groups.labels)]
    by_slicing = EVEN_GAIN * np.log(finer.n_clusters / groups.n_clusters)
    return (
        0 < finer.n_clusters - groups.n_clusters <= TOUCHING
        and finer.scores.gain - groups.scores.gain > by_slicing
        and max(spreads) <= UNLIKE_SPREADS * min(spreads)
    )


class Families:
    """Cuts the kernels at any number of clusters."""

    def __init__(
        self, kernels: Kernels, options: SpectralOptions, rng: np.random.Generator
    ) -> None:
        self._kernels, self._options, self._rng = kernels, options, rng
        self.shapes, self.mixtures = Shapes(kernels, rng), None
        # Without `refine`, mixtures still score the wide kernels' cuts.
        if options.kind == "table" and kernels.is_large and (options.refine or kernels.wide):
            self.mixtures = Mixtures(kernels, options, rng)

    def at(self, n_clusters: int, evidence: Evidence) -> list[TableCandidate]:
        """The compact candidate comes first, so that it wins a tie."""
        kernels, refine = self._kernels, self._options.refine
        narrow = [self.shapes.clearest(n_clusters)] if kernels.narrow else []

        def start(
            kernel: Kernel, rng: np.random.Generator
        ) -> tuple[TableCandidate, EMResult | None]:
            partition = cut(kernel.spectrum, n_clusters, rng, self._options.assign)
            candidate = TableCandidate(
                n_clusters=n_clusters,
                labels=partition.labels[kernel.nodes],
                scores=Scores(),
                partition=partition,
                evidence=evidence,
                kernel=kernel,
                predictor=partial(kernel.predictor, partition),
            )
            steps = STEPS if refine else 1
            return candidate, self.mixtures.fit(kernel, partition, steps) if self.mixtures else None

        starts = parallel_map_seeded(start, kernels.wide + narrow, self._rng)
        likeliest = max(starts, key=lambda one: one[1].log_likelihood if one[1] else -np.inf)
        compact, shaped = self._compact(*likeliest), starts[-1][0]
        if not narrow or not (kernels.wide or compact.mixture):
            return [compact]
        kernel, partition = shaped.kernel, shaped.partition
        return [
            compact.scored(cut=cut_of(kernel, compact.labels)),
            shaped.scored(
                cut=normalised_cut(kernel.spectrum.graph, partition.labels),
                spurious=self.shapes.is_spurious(kernel, partition),
                gain=compact.scores.gain,
            ),
        ]

    def _compact(self, start: TableCandidate, fit: EMResult | None) -> TableCandidate:
        mixtures, sample = self.mixtures, self._kernels.sample.table
        if mixtures and fit and self._options.refine:
            fit = split_merge(mixtures.em, fit)
            if self._options.n_clusters == "auto":
                fit = add_outlier_clusters(mixtures.em, fit)
            predictor = partial(mixtures.em.mixture, fit)
            start = replace(start, labels=fit.labels, mixture=fit, predictor=predictor)
        elif len(start.labels) < sample.n_rows:
            start = replace(start, labels=predict_in_blocks(start.predictor()[0], sample).labels)
        return start.scored(gain=mixtures.gain(fit) if mixtures else None)
