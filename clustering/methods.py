"""Each method, declared once. HTTP, the command line, the spec and the estimators follow from it.

Nothing here imports NumPy until a method is run, so that a request is validated quickly.
"""

from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from clustering.errors import OptionError
from clustering.options.correlation import ConsensusOptions, CorrelationOptions
from clustering.options.spectral import DistancesOptions, EmbeddingOptions, SpectralOptions
from clustering.options.table import TableOptions
from clustering.reporting import Progress, listing, silent, suggestion

if TYPE_CHECKING:
    from clustering.data.dataset import Dataset
    from clustering.result import Result


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    options: type[TableOptions]
    # The kinds of input that it takes. The first is its default.
    kinds: tuple[str, ...]
    # The import path of `function(dataset, options, rng, progress) -> Result`.
    function: str
    gives_labels: bool = True


METHODS = {
    method.name: method
    for method in (
        Method(
            "spectral",
            "Labels and an embedding, from the eigenvectors of a graph Laplacian.",
            SpectralOptions,
            ("table", "distances", "similarities", "kernel", "edges"),
            "clustering.spectral.method:spectral",
        ),
        Method(
            "correlation",
            "The labels that least contradict pairwise evidence, and their cost.",
            CorrelationOptions,
            ("edges", "similarities", "table", "distances"),
            "clustering.correlation.solve:correlate",
        ),
        Method(
            "consensus",
            "The labels that agree most with several clusterings, and each item's agreement.",
            ConsensusOptions,
            ("labelings", "table"),
            "clustering.consensus.solve:consensus",
        ),
        Method(
            "embedding",
            "Coordinates only: an eigenmap, commute times, or a kernel's Euclidean embedding.",
            EmbeddingOptions,
            ("table", "distances", "similarities", "kernel", "edges"),
            "clustering.geometry.embedding:embed",
            gives_labels=False,
        ),
        Method(
            "distances",
            "The pairwise matrix, as distances or a kernel, and whether it is of negative type.",
            DistancesOptions,
            ("table", "distances", "kernel", "edges"),
            "clustering.geometry.distances:pairwise_matrix",
            gives_labels=False,
        ),
    )
}
DEFAULT_METHOD = "spectral"


@dataclass(frozen=True)
class Request:
    """A validated request for work."""

    method: Method
    options: TableOptions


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
    if kind is not None and kind not in declared.kinds:
        raise OptionError(
            "unknown_kind",
            f"The method {name!r} does not take the kind {kind!r}, only {listing(declared.kinds)}.",
        )
    return Request(declared, declared.options.load(options or {}, kind or declared.kinds[0]))


def run(dataset: "Dataset", options: TableOptions, progress: Progress = silent) -> "Result":
    """Run the method whose options these are. The summary is the whole result document."""
    import numpy as np

    method = next(method for method in METHODS.values() if type(options) is method.options)
    options, rng = dataset.completed(options), np.random.default_rng(options.seed)
    result: Result = resolve_name(method.function)(dataset, options, rng, progress)
    warnings = dataset.warnings + result.warnings
    summary = {
        "method": method.name,
        "kind": options.kind,
        "n_rows": len(dataset.ids),
        **result.summary,
        "warnings": [asdict(warning) for warning in warnings],
        "options": options.resolved(),
    }
    return replace(result, summary=summary, warnings=warnings)
