"""What the estimators share: options in, the method's own function, and its result out."""

from dataclasses import replace
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from clustering.estimators.frames import is_frame, is_records, level_orders, record_cells
from clustering.estimators.inputs import SQUARE_KINDS, Input
from clustering.estimators.parameters import as_json, constructor, described
from clustering.options.kinds import KINDS, checked_kind
from clustering.options.table import TableOptions
from clustering.parallel import use_threads
from clustering.reporting import Notice


class MethodEstimator(BaseEstimator):
    """A subclass names its method and options, and gets a constructor that takes them.

    Each member of the method's result becomes a fitted attribute, with `_` after its name.
    """

    kind: str
    _method: ClassVar[str]
    _options: ClassVar[type[TableOptions]]

    def __init_subclass__(
        cls,
        method: str = "",
        options: type[TableOptions] | None = None,
        without: tuple[str, ...] = (),
        **rest: Any,
    ) -> None:
        if options:
            cls._method, cls._options = method, options
            cls.__init__ = constructor(options, KINDS[method], without)  # type: ignore[method-assign]
            cls.__doc__ = f"{cleandoc(cls.__doc__ or '')}\n\n{described(options, without)}"
        super().__init_subclass__(**rest)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the method on `X`, which `kind` says how to read. `y` is ignored."""
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)
        given = as_json(self.get_params(deep=False))
        kind = checked_kind(self._method, given.pop("kind"))
        options = self._options.load(given, kind)
        with use_threads():
            ids, data = self._input(X, fitting=True).read(options)
            if kind == "table":
                options = _with_level_orders(options, level_orders(data))
            self._run(ids, data, options, np.random.default_rng(options.seed))
        self.ids_, self.options_ = ids.to_numpy(), options.resolved()
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "options_")

    def _run(self, ids: pa.ChunkedArray, data: Any, options: Any, rng: np.random.Generator) -> None:
        """Call the method and `_publish` its result."""
        raise NotImplementedError

    def _publish(self, about: dict[str, Any], warnings: tuple[Notice, ...], **more: Any) -> None:
        for name, value in (about | more | {"result": about, "warnings": warnings}).items():
            setattr(self, f"{name}_", value)

    def _input(self, X: Any, fitting: bool) -> Input:
        if is_records(X):
            X = record_cells(X)
        if not is_frame(X):
            array = validate_data(
                self,
                X,
                reset=fitting,
                accept_sparse=("csr", "csc", "coo"),
                # NumPy would turn a list that mixes numbers with text into text alone.
                dtype=object if isinstance(X, list | tuple) else None,
                ensure_all_finite=False,
                ensure_min_samples=2 if fitting and self.kind != "edges" else 1,
            )
            return Input(array)
        data = Input(X)
        if fitting:
            self.n_features_in_ = len(X.columns)
            if data.has_header:
                self.feature_names_in_ = np.array(data.cells.column_names, object)
        return data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.pairwise = self.kind in SQUARE_KINDS
        takes.allow_nan = takes.string = self.kind in ("table", "labelings")
        takes.sparse = self.kind not in ("distances", "kernel")
        return tags


def _with_level_orders(options: TableOptions, orders: dict[str, list[str]]) -> TableOptions:
    """Read ordered categoricals as ordinal, unless the caller has said otherwise."""
    types = options.column_types or {}
    orders = {
        name: order for name, order in orders.items() if types.get(name, "ordinal") == "ordinal"
    }
    return replace(options, level_order=orders | (options.level_order or {}) or None)
