"""Each method, declared once. HTTP, the command line and the spec all follow from this."""

from dataclasses import dataclass
from typing import Any

from clustering.errors import OptionError
from clustering.options.correlation import ConsensusOptions, CorrelationOptions
from clustering.options.geometry import DistancesOptions, EmbeddingOptions
from clustering.options.spectral import SpectralOptions
from clustering.options.table import CommonOptions
from clustering.reporting import listing, suggestion


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    # The first is the default.
    kinds: tuple[str, ...]
    options: type[CommonOptions]
    # Named rather than imported, so that validating a request loads no mathematics. It has
    # `run(sheet, options, rng, progress) -> Output` and `rehearsals()`, the jobs that warm it up.
    module: str


SPECTRAL_KINDS = ("table", "distances", "similarities", "kernel", "edges")
METHODS = {
    method.name: method
    for method in (
        Method(
            "spectral",
            "Labels and an embedding, from the eigenvectors of a graph Laplacian.",
            SPECTRAL_KINDS,
            SpectralOptions,
            "worker.methods.spectral",
        ),
        Method(
            "correlation",
            "The labels that least contradict pairwise evidence, and their cost.",
            ("edges", "similarities", "table", "distances"),
            CorrelationOptions,
            "worker.methods.correlation",
        ),
        Method(
            "consensus",
            "The labels that agree most with several clusterings, and each item's agreement.",
            ("labelings", "table"),
            ConsensusOptions,
            "worker.methods.consensus",
        ),
        Method(
            "embedding",
            "Coordinates only: an eigenmap, commute times, or a kernel's Euclidean embedding.",
            SPECTRAL_KINDS,
            EmbeddingOptions,
            "worker.methods.embedding",
        ),
        Method(
            "distances",
            "The pairwise matrix, as distances or a kernel, and whether it is of negative type.",
            ("table", "distances", "kernel", "edges"),
            DistancesOptions,
            "worker.methods.distances",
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
    kind = declared.kinds[0] if kind is None else kind
    if kind not in declared.kinds:
        raise OptionError(
            "unknown_kind",
            f"The method {name!r} does not take the kind {kind!r}, only {listing(declared.kinds)}.",
        )
    return Request(declared, declared.options.load(options or {}, kind))
