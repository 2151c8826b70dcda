"""Options that settle what a file leaves open. Most files need none."""

from dataclasses import dataclass

from marshmallow import ValidationError, fields

from clustering.options.declare import Options, choice, option

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def _require_codec(name: str) -> None:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValidationError(f"{name!r} is no encoding; cp1250 and shift_jis are.") from None


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    header: bool | None = option(
        fields.Boolean(), None, "Whether the first row names the columns; judged unless given."
    )
    delimiter: str | None = option(
        choice(*DELIMITERS), None, "What parts the cells of a text file; sniffed unless given."
    )
    encoding: str | None = option(
        fields.String(validate=_require_codec),
        None,
        "The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252, such as cp1250.",
    )
    sheet: str | None = option(
        fields.String(), None, "The sheet of a workbook to read; else its first table."
    )
    decimal_mark: str | None = option(
        choice("point", "comma"),
        None,
        "The decimal mark, for numbers such as 1.234 that read both ways.",
        kind=("table", "edges", "distances", "similarities", "kernel"),
    )
    day_first: bool | None = option(
        fields.Boolean(),
        None,
        "Whether the day comes first, for dates such as 01/02/2024 that read both ways.",
        kind=("table",),
    )
