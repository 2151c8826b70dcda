"""Turns a dataclass of options into a validating schema, and checks options against each other."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Self

from marshmallow import Schema, ValidationError, fields, validate

from clustering.errors import OptionError
from clustering.reporting import suggestion

# What other tools call some options. They only steer the suggestion.
OTHER_NAMES = {
    "k": "n_clusters",
    "random_state": "seed",
    "metric": "distance",
    "sigma": "bandwidth",
    "gamma": "bandwidth",
    "n_components": "n_dimensions",
}


def option(
    field: fields.Field, default: Any, description: str, **only_when: tuple[object, ...]
) -> Any:
    """Declare an option. `only_when` lists the values of `kind` or other options that it needs."""
    field.metadata = {**field.metadata, "description": description}
    field.allow_none = True
    if default is not None:
        field.metadata["default"] = default
    return dataclasses.field(default=default, metadata={"field": field, "only_when": only_when})


def choice(*names: str) -> fields.Field:
    return fields.String(validate=validate.OneOf(names))


def integer(low: int, high: int | None = None) -> fields.Field:
    return fields.Integer(strict=True, validate=validate.Range(low, high))


def number(
    low: float | None = None, high: float | None = None, *, above: bool = False
) -> fields.Field:
    """A finite number from `low` (or, with `above`, past it) to `high`."""
    return fields.Float(validate=validate.Range(low, high, min_inclusive=not above))


def by_column(values: fields.Field) -> fields.Field:
    return fields.Dict(keys=fields.String(), values=values)


class NameOr(fields.Field):
    """One of a few names, or else a value of another field."""

    def __init__(self, names: Sequence[str], other: fields.Field) -> None:
        super().__init__()
        self.names, self.other = tuple(names), other

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, str) and value in self.names:
            return value
        try:
            return self.other.deserialize(value)
        except ValidationError as error:
            named = ", ".join(map(repr, self.names))
            raise ValidationError(f"{' '.join(faults(error.messages))} Or give {named}.") from None


def faults(messages: Any, path: str = "") -> Iterator[str]:
    """marshmallow's nested messages as sentences that start with the name at fault."""
    if isinstance(messages, Mapping):
        for name, nested in messages.items():
            plain = name == "_schema" or (name in ("key", "value") and bool(path))
            yield from faults(nested, path if plain else f"{path}.{name}".lstrip("."))
    else:
        for message in messages:
            yield f"{path}: {message}" if path else message


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """The options of one method, for one kind of input."""

    kind: str = "table"

    @classmethod
    @cache
    def schema(cls) -> type[Schema]:
        declared = {name: option["field"] for name, option in cls.declared().items()}
        return Schema.from_dict(declared, name=cls.__name__)

    @classmethod
    @cache
    def _schema(cls) -> Schema:
        return cls.schema()()

    @classmethod
    def declared(cls) -> dict[str, Mapping[str, Any]]:
        return {field.name: field.metadata for field in dataclasses.fields(cls) if field.metadata}

    @classmethod
    def load(cls, given: Mapping[str, Any], kind: str) -> Self:
        """Validate a caller's options. None stands for the default."""
        declared = cls.declared()
        for name in sorted(given.keys() - declared.keys()):
            hint = suggestion(OTHER_NAMES.get(name, name), declared)
            raise OptionError("unknown_option", f"Unknown option {name!r}. {hint}")
        given = {name: value for name, value in given.items() if value is not None}
        try:
            options = cls(kind=kind, **cls._schema().load(given))
        except ValidationError as error:
            raise OptionError("invalid_option", " ".join(faults(error.messages))) from None
        for name in given:
            if unmet := options._unmet(name):
                raise OptionError(
                    "unused_option", f"{name} would be ignored: it applies only when {unmet}."
                )
        options.check()
        return options

    def check(self) -> None:
        """Raise OptionError for a combination that `only_when` cannot express."""

    def resolved(self) -> dict[str, Any]:
        """The options that apply, defaults included. Sent back, they give the same answer."""
        values = {name: getattr(self, name) for name in self.declared() if not self._unmet(name)}
        return {name: value for name, value in values.items() if value is not None}

    def _unmet(self, name: str) -> str | None:
        for other, allowed in self.declared().get(name, {}).get("only_when", {}).items():
            if getattr(self, other) not in allowed:
                return f"{other} is {' or '.join(str(value).lower() for value in allowed)}"
            if unmet := self._unmet(other):
                return unmet
        return None
