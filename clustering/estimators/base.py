"""What the estimators share: options and data in, and the method's result out."""

from dataclasses import fields
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from clustering.estimators.inputs import are_names, column_labels, read_input
from clustering.estimators.parameters import as_json, constructor, described
from clustering.methods import METHODS, load_request, run
from clustering.options.table import MATRIX_KINDS
from clustering.parallel import use_threads


class MethodEstimator(BaseEstimator):
    """A subclass names its method, and gets a constructor that takes that method's options.

    Each member of the method's result becomes a fitted attribute, with `_` after its name.
    """

    kind: str
    _method: ClassVar[str]

    def __init_subclass__(
        cls, method: str = "", without: tuple[str, ...] = (), **rest: Any
    ) -> None:
        if method:
            cls._method, options, kinds = method, METHODS[method].options, METHODS[method].kinds
            cls.__init__ = constructor(options, kinds, without)  # type: ignore[method-assign]
            cls.__doc__ = f"{cleandoc(cls.__doc__ or '')}\n\n{described(options, without)}"
        super().__init_subclass__(**rest)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the method on `X`, which `kind` says how to read. `y` is ignored."""
        for stale in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, stale)
        given = as_json(self.get_params(deep=False))
        options = load_request(self._method, given.pop("kind"), given).options
        with use_threads():
            dataset = read_input(self._validated(X, fitting=True), options)
            result = run(dataset, options)
        members = {field.name: getattr(result, field.name) for field in fields(result)}
        members |= {"result": members.pop("summary"), "ids": dataset.ids.to_numpy()}
        made = {name: member for name, member in members.items() if member is not None}
        for name, value in (result.summary | made).items():
            setattr(self, f"{name}_", value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "options_")

    def _validated(self, X: Any, fitting: bool) -> Any:
        """A DataFrame or records as they are, and anything else as an array."""
        if (labels := column_labels(X)) is None:
            return validate_data(
                self,
                X,
                reset=fitting,
                accept_sparse=("csr", "csc", "coo"),
                # NumPy would turn a list that mixes numbers with text into text alone.
                dtype=object if isinstance(X, list | tuple) else None,
                ensure_all_finite=False,
                ensure_min_samples=2 if fitting and self.kind != "edges" else 1,
            )
        if fitting:
            self.n_features_in_ = len(labels)
            if are_names(labels):
                self.feature_names_in_ = np.array(list(map(str, labels)), object)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.pairwise = self.kind in MATRIX_KINDS
        takes.allow_nan = takes.string = self.kind in ("table", "labelings")
        takes.sparse = self.kind not in ("distances", "kernel")
        return tags
