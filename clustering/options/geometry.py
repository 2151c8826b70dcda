"""Options of the `embedding` and `distances` methods."""

from dataclasses import dataclass

from clustering.errors import OptionError
from clustering.options.declare import NameOr, choice, integer, option
from clustering.options.spectral import LAPLACIANS, METRIC_KINDS, GraphOptions, MatrixOptions


@dataclass(frozen=True, kw_only=True)
class EmbeddingOptions(GraphOptions):
    embedding: str = option(
        choice("eigenmap", "commute_time", "euclidean"),
        "eigenmap",
        "The coordinates: a Laplacian's eigenvectors, or points whose squared distances are the "
        "commute times, or points that have the input's own distances.",
    )
    n_dimensions: int | str = option(
        NameOr(("auto", "all"), integer(1)),
        "auto",
        "How many coordinates. 'auto' is 2 for an eigenmap; for the others it is all of them up "
        "to 1,000 items, and 10 beyond.",
    )
    laplacian: str = option(
        choice(*LAPLACIANS), "random_walk", "The graph Laplacian.", embedding=("eigenmap",)
    )

    def check(self) -> None:
        super().check()
        if self.embedding == "euclidean" and self.kind not in METRIC_KINDS:
            raise OptionError(
                "invalid_option",
                f"embedding: 'euclidean' needs a table, distances or a kernel, not {self.kind}. "
                "A graph's Euclidean coordinates are 'commute_time'.",
            )

    def _unmet(self, name: str) -> str | None:
        if self.embedding == "euclidean" and name in ("bandwidth", "graph"):
            return "embedding is eigenmap or commute_time"
        return super()._unmet(name)


@dataclass(frozen=True, kw_only=True)
class DistancesOptions(MatrixOptions):
    output: str = option(
        choice("auto", "distances", "squared_distances", "kernel"),
        "auto",
        "The form of the matrix. 'auto' is distances for a table, squared distances for a kernel "
        "or edges (the commute times), and for distances the form that was given.",
    )
    origin: int | None = option(
        integer(0),
        None,
        "The position, from 0, of the item at the kernel's origin (the covariance map). Without "
        "one, the origin is the items' mean (double centring).",
        output=("kernel",),
    )

    @property
    def form(self) -> str:
        if self.output != "auto":
            return self.output
        squared = self.squared or self.kind in ("kernel", "edges")
        return "squared_distances" if squared else "distances"
