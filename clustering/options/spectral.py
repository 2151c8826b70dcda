"""Options of the affinity graph, the eigensolve and the assignment."""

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
    adapt: bool = option(
        fields.Boolean(),
        True,
        "Guard a given graph against dangling nodes and a high floor, and refine its cut.",
        kind=("similarities", "edges"),
        laplacian=("symmetric", "random_walk"),
        assign=("kmeans", "ward"),
    )

    @property
    def adapts(self) -> bool:
        return self.adapt and not self._unmet("adapt")

    @property
    def refines(self) -> bool:
        """Labels from a clusterer asked for by name are left as it gave them."""
        return self.adapts and self.assign == "kmeans"

    def check(self) -> None:
        super().check()
        if self.assign == "sign" and self.n_clusters != 2:
            raise OptionError(
                "invalid_option", "assign: 'sign' cuts in two, so n_clusters must be 2."
            )
