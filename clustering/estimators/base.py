"""What the estimators share: a constructor derived from their method's options, and `fit`."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from inspect import cleandoc
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from clustering.estimators.inputs import are_names, column_labels, read_input
from clustering.methods import METHODS, load_request, run
from clustering.options.declare import Options
from clustering.options.table import MATRIX_KINDS, ReadingOptions
from clustering.parallel import use_threads
from clustering.reporting import suggestion

# These settle how a file is read, and an estimator is never given one.
FILE_ONLY_OPTIONS = {*ReadingOptions.schema()().fields} - {"decimal_mark", "day_first"}
# The names that scikit-learn's users try first, and the options that do their work here.
SYNONYMS = {"random_state": "seed", "n_components": "n_dimensions", "affinity": "kind"}


def constructor(
    options: type[Options], kinds: Sequence[str], without: Sequence[str]
) -> Callable[..., None]:
    """An `__init__` that stores each option, with the signature that scikit-learn inspects."""
    # An option that applies only sometimes starts as None, so that giving it in vain is an error.
    defaults = {"kind": kinds[0]} | {
        f.name: None if f.metadata["only_when"] else f.default for f in _declared(options, without)
    }
    parameters = [
        (name, Any, dataclasses.field(default=default, kw_only=name != "n_clusters"))
        for name, default in defaults.items()
    ]
    store = vars(dataclasses.make_dataclass("Parameters", parameters))["__init__"]

    @wraps(store)
    def __init__(self: object, *arguments: Any, **given: Any) -> None:
        for name in sorted(given.keys() - defaults.keys()):
            hint = suggestion(SYNONYMS.get(name, name), defaults)
            raise TypeError(f"Unknown option {name!r}. {hint}")
        store(self, *arguments, **given)

    return __init__


def described(options: type[Options], without: Sequence[str]) -> str:
    """The options as the Parameters section of a docstring."""
    lines = ["Parameters", "----------", "kind", "    What X means. It is never guessed."]
    for field in _declared(options, without):
        default = "" if field.default is None else f" : default={field.default!r}"
        lines += [field.name + default, "    " + field.metadata["field"].metadata["description"]]
    return "\n".join(lines)


def as_json(value: Any) -> Any:
    """An option's value as it would arrive over HTTP: no NumPy, and columns named by text."""
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _declared(options: type[Options], without: Sequence[str]) -> list[dataclasses.Field]:
    left_out = {*FILE_ONLY_OPTIONS, *without}
    return [f for f in dataclasses.fields(options) if f.metadata and f.name not in left_out]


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
