"""Each method, declared once. HTTP, the command line and the spec all follow from this."""

from dataclasses import dataclass
from typing import Any

from clustering.errors import OptionError
from clustering.options.correlation import ConsensusOptions, CorrelationOptions
from clustering.options.geometry import DistancesOptions, EmbeddingOptions
from clustering.options.kinds import KINDS, checked_kind
from clustering.options.spectral import SpectralOptions
from clustering.options.table import CommonOptions
from clustering.reporting import listing, suggestion


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    options: type[CommonOptions]
    # Named rather than imported, so that validating a request loads no mathematics. It has
    # `run(sheet, options, rng, progress) -> Output` and `rehearsals()`, the jobs that warm it up.
    module: str
    gives_labels: bool = True

    @property
    def kinds(self) -> tuple[str, ...]:
        return KINDS[self.name]


METHODS = {
    method.name: method
    for method in (
        Method(
            "spectral",
            "Labels and an embedding, from the eigenvectors of a graph Laplacian.",
            SpectralOptions,
            "worker.methods.spectral",
        ),
        Method(
            "correlation",
            "The labels that least contradict pairwise evidence, and their cost.",
            CorrelationOptions,
            "worker.methods.correlation",
        ),
        Method(
            "consensus",
            "The labels that agree most with several clusterings, and each item's agreement.",
            ConsensusOptions,
            "worker.methods.consensus",
        ),
        Method(
            "embedding",
            "Coordinates only: an eigenmap, commute times, or a kernel's Euclidean embedding.",
            EmbeddingOptions,
            "worker.methods.embedding",
            gives_labels=False,
        ),
        Method(
            "distances",
            "The pairwise matrix, as distances or a kernel, and whether it is of negative type.",
            DistancesOptions,
            "worker.methods.distances",
            gives_labels=False,
        ),
    )
}
DEFAULT_METHOD = "spectral"


@dataclass(frozen=True)
class Request:
    """A validated request for work."""

    method: Method
    options: CommonOptions


def load_request(method: str | None, kind: str | None, options: dict[str, Any] | None) -> Request:
    name = DEFAULT_METHOD if method is None else method
    if name not in METHODS:
        raise OptionError("unknown_method", f"Unknown method {name!r}. {suggestion(name, METHODS)}")
    declared = METHODS[name]
    for option in sorted((options or {}).keys() - declared.options.declared()):
        if takers := [
            other.name for other in METHODS.values() if option in other.options.declared()
        ]:
            raise OptionError(
                "unused_option",
                f"{option} would be ignored: it applies only when method is {listing(takers)}.",
            )
    return Request(declared, declared.options.load(options or {}, checked_kind(name, kind)))
