"""Options of the methods that build on a graph or a matrix: spectral, embedding and distances."""

from dataclasses import dataclass

from marshmallow import fields

from clustering.errors import OptionError
from clustering.options.declare import NameOr, choice, integer, number, option
from clustering.options.table import TableOptions

# The kinds of input that are distances between items, from which an affinity is still to be made.
METRIC_KINDS = ("table", "distances", "kernel")
LAPLACIANS = ("symmetric", "random_walk", "unnormalised")


@dataclass(frozen=True, kw_only=True)
class MatrixOptions(TableOptions):
    symmetrise: bool = option(
        fields.Boolean(),
        False,
        "Average the matrix with its transpose, however much they differ.",
        kind=("distances", "similarities", "kernel"),
    )
    squared: bool = option(
        fields.Boolean(), False, "The given distances are already squared.", kind=("distances",)
    )


@dataclass(frozen=True, kw_only=True)
class GraphOptions(MatrixOptions):
    bandwidth: str | float = option(
        NameOr(("auto", "self_tuning", "neighbour_20", "median"), number(0, above=True)),
        "auto",
        "The width of the Gaussian affinity: a rule, or sigma itself.",
        kind=METRIC_KINDS,
    )
    graph: str = option(
        choice("auto", "dense", "neighbours", "landmarks"),
        "auto",
        "Which pairs get an affinity: all, nearest neighbours, or rows and landmarks.",
        kind=METRIC_KINDS,
    )
    n_neighbours: int = option(
        integer(1, 1000), 10, "Neighbours linked to each row.", graph=("neighbours",)
    )
    n_landmarks: int = option(
        integer(10, 5000), 1000, "Landmarks that stand for the rows.", graph=("landmarks",)
    )
    laplacian: str = option(choice(*LAPLACIANS), "symmetric", "The graph Laplacian.")


@dataclass(frozen=True, kw_only=True)
class SpectralOptions(GraphOptions):
    n_clusters: int | str = option(
        NameOr(("auto",), integer(1)), "auto", "The number of clusters, or 'auto' to find it."
    )
    assign: str = option(
        choice("kmeans", "sign", "ward"),
        "kmeans",
        "What follows the embedding: k-means, the sign of the Fiedler vector, or Ward's merging.",
    )
    refine: bool = option(
        fields.Boolean(),
        True,
        "Let a mixture model refine the spectral cut. With false, the cut itself is the answer.",
        kind=("table",),
    )
    adapt: bool = option(
        fields.Boolean(),
        True,
        "Guard a given graph against dangling nodes and a high floor, and lower its cut.",
        kind=("similarities", "edges"),
        laplacian=("symmetric", "random_walk"),
        assign=("kmeans", "ward"),
    )

    @property
    def adapts(self) -> bool:
        return self.adapt and not self._unmet("adapt")

    @property
    def moves_borders(self) -> bool:
        """Labels from a clusterer asked for by name are left as it gave them."""
        return self.adapts and self.assign == "kmeans"

    def check(self) -> None:
        super().check()
        if self.assign == "sign" and self.n_clusters != 2:
            raise OptionError(
                "invalid_option", "assign: 'sign' cuts in two, so n_clusters must be 2."
            )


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
