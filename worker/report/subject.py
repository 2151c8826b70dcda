"""A finished job as the report sees it: its output, and its input read again."""

from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import coo_array, triu

from clustering.arrays import Floats, Integers
from clustering.correlation.problems import read_problem
from clustering.data.columns import read_features
from clustering.data.table import FeatureTable
from clustering.explanation.profile import Profile, profile_clusters, sample_clusters
from clustering.graph.adjacency import given_graph
from clustering.methods import load_request
from worker.formats.read import read_dataset
from worker.output import Output
from worker.settings import Settings

NOUNS = {"table": "row", "edges": "node"}
# A sample shows the largest clusters in proportion, but none by too few items to be seen.
SAMPLED_CLUSTERS, FEWEST_SHOWN = 60, 0.012
SHOWN_CLUSTERINGS = 30


class Subject:
    """The input is read again here, so that jobs need not spend time on storing a sample."""

    def __init__(self, output: Output, source: BinaryIO, limits: Settings) -> None:
        self.result, self.rows, self.arrays = output.summary, output.rows, output.arrays
        self.method, self.kind = self.result["method"], self.result["kind"]
        # Known without `dataset`, which a job that made a matrix or an embedding may never need.
        self.is_table, self.is_graph = self.kind == "table", self.kind == "edges"
        self.noun, self.count = NOUNS.get(self.kind, "item"), self.rows.num_rows
        self.clusters: list[dict[str, Any]] = self.result.get("clusters", [])
        # The result may list only the largest of them.
        self.n_clusters: int = self.result.get("n_clusters", 0)
        self.labels = self.per_row("label")
        self._source, self._limits = source, limits

    def per_row(self, name: str) -> NDArray[Any] | None:
        return self.rows[name].to_numpy() if name in self.rows.column_names else None

    def ids(self, rows: Integers) -> list[Any]:
        return self.rows["id"].take(pa.array(rows, pa.int64())).to_pylist()

    def labels_of(self, rows: Integers) -> Integers | None:
        return None if self.labels is None else self.labels[rows]

    def rng(self) -> np.random.Generator:
        """A new generator for each use, so that no picture depends on those before it."""
        return np.random.default_rng(0)

    def sample(self, most: int) -> Integers:
        """About `most` rows, grouped by cluster."""
        labels = np.zeros(self.count, int) if self.labels is None else self.labels
        sizes = np.bincount(labels)
        quotas = sizes.astype(float)
        if self.count > most:
            quotas[SAMPLED_CLUSTERS:] = 0
            quotas = most * np.maximum(quotas / quotas.sum(), FEWEST_SHOWN * (quotas > 0))
        if self.method != "correlation" or not self.is_graph:
            return sample_clusters(labels, sizes, quotas).rows
        # With only the edges to go by, take the best-connected nodes, which keep the most of them.
        degrees = np.bincount(np.concatenate(self.edges[:2]), minlength=self.count)
        order = np.lexsort((-degrees, labels))
        ranks = np.arange(self.count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return order[ranks < quotas[labels[order]]]

    def of_sample(self, rows: Integers) -> str:
        """A sentence for a caption, if `rows` are not all the rows."""
        if len(rows) == self.count:
            return ""
        largest = self.n_clusters > SAMPLED_CLUSTERS
        source = f", from the {SAMPLED_CLUSTERS} largest clusters" if largest else ""
        return f" It shows {len(rows):,} of the {self.count:,} {self.noun}s{source}."

    @cached_property
    def options(self) -> Any:
        return load_request(self.method, self.kind, self.result["options"]).options

    @cached_property
    def dataset(self) -> Any:
        return read_dataset(self._source, self.options, self._limits)

    @cached_property
    def table(self) -> FeatureTable:
        """Each column has the type that the result gives it, whichever version made that."""
        features = read_features(self.dataset, self.options)
        used = {c["name"]: c["type"] for c in self.result["columns"] if "left_out" not in c}
        inferred = {field.name: field.type for field in features.table.fields}
        if differing := used.items() - inferred.items():
            types = (self.options.column_types or {}) | dict(differing)
            features = read_features(self.dataset, replace(self.options, column_types=types))
        return features.table

    @cached_property
    def profile(self) -> Profile | None:
        if not self.is_table or not self.table.columns:
            return None
        labels = np.zeros(self.count, int) if self.labels is None else self.labels
        return profile_clusters(self.table, labels)

    @cached_property
    def edges(self) -> tuple[Integers, Integers, Floats]:
        """Sources, targets and weights, which are negative where a pair repels."""
        if self.method == "correlation":
            pairs = read_problem(self.dataset, self.options, self.rng()).graph
            return pairs.low, pairs.high, pairs.net
        graph, _ = given_graph(self.dataset, self.options)
        upper = triu(coo_array(graph.weights))
        return upper.row, upper.col, upper.data

    @cached_property
    def certainty(self) -> Floats | None:
        confidence = self.per_row("confidence")
        return self.per_row("agreement") if confidence is None else confidence

    def pairwise(self, rows: Integers) -> Floats:
        """The input's values among `rows`, for edges or a matrix."""
        if not self.is_graph:
            return self.dataset.values[np.ix_(rows, rows)]
        places = np.full(self.count, -1)
        places[rows] = np.arange(len(rows))
        return self.summed_edges(places, len(rows))

    def summed_edges(self, groups: Integers, count: int) -> Floats:
        """The total weight within and between `count` groups of nodes. Group -1 is left out."""
        sources, targets, weights = self.edges
        cells = (groups[sources] + 1) * (count + 1) + groups[targets] + 1
        sums = np.bincount(cells, weights, (count + 1) ** 2)
        sums = sums.reshape(count + 1, -1)[1:, 1:]
        return sums + sums.T - np.diag(sums.diagonal())

    def votes(self, rows: Integers) -> tuple[list[str], Integers]:
        """The first clusterings' names, and a line of codes for each; -1 is no vote."""
        names = list(self.dataset.labels)[:SHOWN_CLUSTERINGS]
        return names, np.array([self.dataset.labels[name][rows] for name in names])
