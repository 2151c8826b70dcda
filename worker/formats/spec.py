"""What a file is read for: its kind, the columns that the caller knows, and the limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from clustering.errors import LimitError
from clustering.options.table import CommonOptions, TableOptions
from worker.settings import Settings, variable

MATRIX_KINDS = ("distances", "similarities", "kernel")
EDGE_COLUMNS = {
    "source": ("source", "from", "src", "node1"),
    "target": ("target", "to", "dst", "node2"),
    "weight": ("weight",),
}


@dataclass(frozen=True)
class ReadSpec:
    options: CommonOptions
    limits: Settings
    # The columns that the caller has named, and those of them whose cells stay as written.
    known: tuple[str, ...] = ()
    written: frozenset[str] = frozenset()
    # Whether a first row of words is a header when nothing shows if it is one.
    presume_header: bool = True
    # Whether the table is to be written back, so that every column and cell stays as it is.
    copying: bool = False
    # Names for columns that have no header: the first list that is as long as the rows are wide.
    by_position: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, options: CommonOptions, limits: Settings) -> Self:
        if options.kind == "edges":
            ends = frozenset({"source", "target", "0", "1"})
            return cls(options, limits, tuple(EDGE_COLUMNS), ends, presume_header=False)
        known = written = [options.id_column] if options.id_column else []
        if isinstance(options, TableOptions):
            types = (options.column_types or {}).items()
            known = list(options.named_columns())
            written = [*written, *(n for n, type in types if type in ("categorical", "ordinal"))]
            written += options.level_order or ()
        return cls(options, limits, tuple(known), frozenset(written))

    @property
    def is_matrix(self) -> bool:
        return self.options.kind in MATRIX_KINDS

    def keeps(self, name: str, at: int) -> bool:
        """Whether a column stays as written. A matrix's first may turn out to name the rows."""
        if self.copying or self.options.kind == "labelings":
            return True
        return name in self.written or (self.is_matrix and at == 0)

    def spellings(self) -> dict[str, str]:
        """The known columns, by each name in lower case under which a header may have them."""
        aliases = EDGE_COLUMNS if self.options.kind == "edges" else {}
        return {a.casefold(): name for name in self.known for a in aliases.get(name, [name])}

    def column_names(self, header: Sequence[str]) -> list[str]:
        """Unique names, with blanks and repeats named as pandas names them."""
        spellings, known = self.spellings(), set(self.known)
        given = [name if name in known else name.strip() for name in header]
        taken, names, repeats = set(given), {}, dict.fromkeys(given, 0)
        for at, stem in enumerate(given):
            name = stem or f"Unnamed: {at}"
            if name not in known and spellings.get(name.casefold(), name) not in taken:
                name = spellings.get(name.casefold(), name)
            while name in names or (name != stem and name in repeats):
                repeats[stem] += 1
                name = f"{stem or f'Unnamed: {at}'}.{repeats[stem]}"
            names[name] = at
        return list(names)

    def position_names(self, width: int) -> list[str]:
        fitting = (list(names) for names in self.by_position if len(names) == width)
        return next(fitting, [str(at) for at in range(width)])

    def check_size(self, n_rows: int, n_columns: int) -> None:
        self.check("max_columns", n_columns, "columns")
        self.check("max_rows", n_rows, "rows")
        self.check("max_cells", n_rows * n_columns, "cells")

    def check_bytes(self, count: int) -> None:
        self.check("max_input_bytes", count, "bytes, uncompressed")

    def check(self, setting: str, count: int, noun: str) -> None:
        if count > (limit := getattr(self.limits, setting)):
            raise LimitError(
                CODES[setting],
                f"The input has more than the limit of {limit:,} {noun} ({variable(setting)}).",
            )


CODES = {
    "max_input_bytes": "input_too_large",
    "max_rows": "too_many_rows",
    "max_columns": "too_many_columns",
    "max_cells": "too_many_cells",
    "max_nesting": "too_deeply_nested",
}
