"""Derives an estimator's constructor from the declaration of its method's options."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from clustering.options.declare import Options
from clustering.options.reading import ReadingOptions
from clustering.reporting import suggestion

# These settle how a file is read, and an estimator is never given one.
FILE_OPTIONS = {*ReadingOptions.schema()().fields} - {"decimal_mark", "day_first"}
# The names that scikit-learn's users try first, and the options that do their work here.
SYNONYMS = {"random_state": "seed", "n_components": "n_dimensions", "affinity": "kind"}


def constructor(
    options: type[Options], kinds: Sequence[str], without: Sequence[str]
) -> Callable[..., None]:
    """An `__init__` that stores each option, with the signature that scikit-learn inspects."""
    parameters = [
        Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
        Parameter("kind", Parameter.KEYWORD_ONLY, default=kinds[0]),
        *map(_parameter, _declared(options, without)),
    ]
    signature = Signature(sorted(parameters, key=lambda parameter: parameter.kind))
    names = list(signature.parameters)[1:]

    def __init__(self: object, *arguments: Any, **given: Any) -> None:
        for name in sorted(given.keys() - names):
            hint = suggestion(SYNONYMS.get(name, name), names)
            raise TypeError(f"Unknown option {name!r}. {hint}")
        bound = signature.bind(self, *arguments, **given)
        bound.apply_defaults()
        for name in names:
            setattr(self, name, bound.arguments[name])

    __init__.__signature__ = signature  # type: ignore[attr-defined]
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
    left_out = {*FILE_OPTIONS, *without}
    return [f for f in dataclasses.fields(options) if f.metadata and f.name not in left_out]


def _parameter(field: dataclasses.Field) -> Parameter:
    # An option that applies only sometimes starts as None, so that giving it in vain is an error.
    default = None if field.metadata["only_when"] else field.default
    leads = field.name == "n_clusters"
    passing = Parameter.POSITIONAL_OR_KEYWORD if leads else Parameter.KEYWORD_ONLY
    return Parameter(field.name, passing, default=default)
