"""What every reader of files, frames and records is told, and what it gives: untyped cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from clustering.data.column_types import COLUMN_TYPES, Field
from clustering.errors import OptionError
from clustering.options.table import MATRIX_KINDS, CommonOptions, TableOptions
from clustering.reporting import Notice, suggestion

EDGE_COLUMNS = {
    "source": ("source", "from", "src", "node1"),
    "target": ("target", "to", "dst", "node2"),
    "weight": ("weight",),
}


@dataclass(frozen=True)
class RawTable:
    # Column names are unique, and an empty cell is null.
    cells: pa.Table
    warnings: tuple[Notice, ...] = ()
    # False when the input had no column names, so that they are "0", "1" and so on.
    has_header: bool = True
    # The columns that were a pandas index and that the caller has not named.
    index_columns: tuple[str, ...] = ()
    # The names of a matrix's rows, which are not among its cells.
    row_names: pa.ChunkedArray | None = None
    # Of a text file: its delimiter, and the decimal mark that its numbers show.
    delimiter: str = ","
    decimal_mark: str | None = None
    # Whether the columns of `cells` are the rows of a square matrix, which then needed no copy.
    is_transposed: bool = False

    def ids(self, id_column: str | None) -> pa.ChunkedArray:
        """Each row's id as it was written, or its number from 0."""
        if self.row_names is not None:
            return self.row_names
        if id_column is None:
            return positions(self.cells.num_rows)
        require_column(id_column, self.cells.column_names)
        return self.cells[id_column]

    def changed(self, cells: pa.Table, code: str, message: str) -> Self:
        """With other cells, and a warning that says why."""
        return replace(self, cells=cells, warnings=(*self.warnings, Notice(code, message)))


@dataclass(frozen=True, kw_only=True)
class ColumnSpec:
    """What the options, or a model, say about an input's columns before it is read."""

    options: CommonOptions
    # The columns that the caller has named, and those of them whose cells stay as written.
    known: tuple[str, ...] = ()
    written: frozenset[str] = frozenset()
    # The columns that are wanted as numbers, so that a period in them is its count and no date.
    counted: frozenset[str] = frozenset()
    # Whether the table is to be written back, so that every column and cell stays as it is.
    copying: bool = False
    # Names for columns that have no header: the first list that is as long as the rows are wide.
    by_position: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, options: CommonOptions, **more: Any) -> Self:
        spec = cls(options=options, **more)
        if spec.kind == "edges":
            ends = frozenset({"source", "target", "0", "1"})
            return replace(spec, known=tuple(EDGE_COLUMNS), written=ends)
        ids = (options.id_column,) if options.id_column else ()
        if not isinstance(options, TableOptions):
            return replace(spec, known=ids, written=frozenset(ids))
        declared = options.declared_types().items()
        types = {name: COLUMN_TYPES[type] for name, type in declared if type != "ignore"}
        return replace(
            spec,
            known=tuple(options.named_columns()),
            written=frozenset(name for name in types if types[name].has_levels).union(ids),
            counted=frozenset(name for name in types if types[name].is_number),
        )

    @classmethod
    def for_new_rows(
        cls, fields: Sequence[Field], id_column: str | None, names: Sequence[str], **more: Any
    ) -> Self:
        """Rows with no header are matched by position: to `names`, the columns of the training
        input, or else to the fields alone.
        """
        own, ids = tuple(field.name for field in fields), (id_column,) if id_column else ()
        return cls(
            options=CommonOptions(id_column=id_column),
            known=own + ids,
            written=frozenset(field.name for field in fields if field.needs_text).union(ids),
            counted=frozenset(field.name for field in fields if field.was_numbers),
            by_position=(tuple(names), own),
            **more,
        )

    @property
    def kind(self) -> str:
        return self.options.kind

    @property
    def is_matrix(self) -> bool:
        return self.kind in MATRIX_KINDS

    def keeps(self, name: str, at: int = -1) -> bool:
        """Whether a column stays as written. A matrix's first may turn out to name the rows."""
        if self.copying or self.kind == "labelings":
            return True
        return name in self.written or (self.is_matrix and at == 0)

    def may_encode(self, name: str) -> bool:
        """Whether a column may be dictionary-encoded, as categories and labels best are."""
        wanted = self.kind in ("table", "labelings")
        return wanted and name != self.options.id_column and not self.copying

    def spellings(self) -> dict[str, str]:
        """The known columns, by each name in lower case under which a header may have them."""
        aliases = EDGE_COLUMNS if self.kind == "edges" else {}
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
        self.check("max_columns", n_columns)
        self.check("max_rows", n_rows)
        self.check("max_cells", n_rows * n_columns)

    def check(self, limit: str, count: int) -> None:
        """Called before anything large is built. Only a file's spec has limits to enforce."""

    def check_expansion(self, cells: pa.ChunkedArray) -> None:
        """Likewise, before dictionary-encoded text may be decoded."""


def positions(count: int) -> pa.ChunkedArray:
    return pa.chunked_array([np.arange(count)])


def require_column(name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise OptionError(
            "unknown_column", f"The table has no column {name!r}. {suggestion(name, names)}"
        )
