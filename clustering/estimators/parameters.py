"""Derives an estimator's constructor from the declaration of its method's options."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

import numpy as np

from clustering.options.declare import Options
from clustering.options.reading import ReadingOptions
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
