"""The terms in which the model file's schema is written. Each checks what it reads."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

# The first member to give a named size sets it, and all the others must agree.
Sizes = dict[str, Any]
# The key under which a JSON object names its record.
TAG = "record"


@dataclass
class Member:
    _: KW_ONLY
    # What must be true of the value, or of each of its cells.
    rule: Callable[[Any], Any] = lambda value: True
    # The sizes that follow from the value.
    sizes: Callable[[Any], Sizes] = lambda value: {}
    optional: bool = False
    # The class's name for this member, where that is not the file's.
    attribute: str | None = None

    def read(self, node: Any, sizes: Sizes) -> Any:
        if node is None and self.optional:
            return None
        value = self._read(node, sizes)
        require(np.all(self.rule(value)), "A value is out of range.")
        _agree(sizes, self.sizes(value))
        return value

    def write(self, value: Any) -> Any:
        return None if value is None else self._write(value)

    def _read(self, node: Any, sizes: Sizes) -> Any:
        raise NotImplementedError

    def _write(self, value: Any) -> Any:
        return value


@dataclass
class Scalar(Member):
    type: type

    def _read(self, node: Any, sizes: Sizes) -> Any:
        # JSON does not tell 1 from 1.0.
        whole = type(node) is int and self.type is float
        require(whole or type(node) is self.type, f"Expected a {self.type.__name__}.")
        return self.type(node)

    def _write(self, value: Any) -> Any:
        return self.type(value)


@dataclass
class Array(Member):
    """Of finite floats, or of indices."""

    # For each axis: a named size, a number, or * for any.
    shape: str
    # For indices, the size that they are below.
    below: str | int | None = None
    allow_nan: bool = False

    def _read(self, node: Any, sizes: Sizes) -> Any:
        require(node.dtype.kind == ("i" if self.below else "f"), "An array has the wrong dtype.")
        for size, found in zip(self.shape.split(), node.shape, strict=True):
            if size.isidentifier():
                _agree(sizes, {size: found})
            else:
                require(size in ("*", str(found)), "An array has the wrong shape.")
        if self.below:
            limit = sizes[self.below] if isinstance(self.below, str) else self.below
            require(np.all((node >= 0) & (node < limit)), "An index is out of range.")
        require(not np.any(np.isinf(node) if self.allow_nan else ~np.isfinite(node)), "Not finite.")
        # A copy is aligned and writeable, as in the fit, so the same compiled kernels serve.
        return node.copy()


@dataclass
class Many(Member):
    item: Member

    def _read(self, node: Any, sizes: Sizes) -> Any:
        require(type(node) is list, "Expected a list.")
        return tuple(self.item.read(item, sizes) for item in node)

    def _write(self, value: Any) -> Any:
        return list(map(self.item.write, value))


@dataclass
class Record(Member):
    name: str
    # Named rather than imported, so that a model loads only the mathematics that it uses.
    path: str
    members: dict[str, Member]

    def _read(self, node: Any, sizes: Sizes) -> Any:
        require(node[TAG] == self.name, f"Expected the record {self.name!r}.")
        require(node.keys() == {TAG, *self.members}, f"Wrong members in {self.name!r}.")
        values = {
            m.attribute or name: m.read(node[name], sizes) for name, m in self.members.items()
        }
        return resolve_name(f"clustering.{self.path}")(**values)

    def _write(self, value: Any) -> Any:
        return {TAG: self.name} | {
            name: m.write(getattr(value, m.attribute or name)) for name, m in self.members.items()
        }


@dataclass
class OneOf(Member):
    records: tuple[Record, ...]

    def record_of(self, value: Any) -> Record:
        path = f"{type(value).__module__}.{type(value).__name__}"
        for record in self.records:
            if path == f"clustering.{record.path}":
                return record
        raise TypeError(f"A model cannot hold a {path}. Give it a record in the schema.")

    def _read(self, node: Any, sizes: Sizes) -> Any:
        return {record.name: record for record in self.records}[node[TAG]].read(node, sizes)

    def _write(self, value: Any) -> Any:
        return self.record_of(value).write(value)


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _agree(sizes: Sizes, found: Sizes) -> None:
    for name, size in found.items():
        require(sizes.setdefault(name, size) == size, f"Members disagree on {name}.")
