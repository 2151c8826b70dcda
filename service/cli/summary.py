"""A result or a preview in words, for a terminal."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

PRINTED_CLUSTERS, PRINTED_COLUMNS = 20, 100
# Members of a result that the headline already shows, or that only a program needs.
UNLISTED = {
    "format",
    "method",
    "kind",
    "n_rows",
    "n_clusters",
    "n_columns",
    "k_measure",
    "explained_rows",
}
# Text from a file must not send control codes to the terminal.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return CONTROLS.sub(" ", text)


def describe_result(result: dict[str, Any]) -> str:
    lines = [_headline(result), *_clusters(result), "", *_facts(result), *_warnings(result)]
    return "\n".join(map(printable, lines)).rstrip()


def describe_preview(preview: dict[str, Any]) -> str:
    rows = [["column", "read as", "missing", "sample"]]
    for column in preview["columns"][:PRINTED_COLUMNS]:
        type = column["type"] + (f" ({column['n_levels']:,})" if "n_levels" in column else "")
        type = f"left out: {column['left_out']}" if "left_out" in column else type
        missing = f"{column['missing']:,}" if column.get("missing") else ""
        rows.append([column["name"], type, missing, " | ".join(column["sample"])[:60]])
    lines = [
        f"{_count(preview['n_rows'], 'row')} by {_count(preview['n_columns'], 'column')}, "
        f"of kind {preview['kind']}",
        "",
        *_aligned(rows, right={2}),
        *_rest(len(preview["columns"]) - PRINTED_COLUMNS),
        "",
        *_warnings(preview),
    ]
    return "\n".join(map(printable, lines)).rstrip()


def _headline(result: dict[str, Any]) -> str:
    noun = {"edges": "node", "table": "row"}.get(result.get("kind", "table"), "item")
    items = _count(result["n_rows"], noun)
    if "n_clusters" in result:
        return f"{items} in {_count(result['n_clusters'], 'cluster')}"
    return f"The {result['method']} of {items}"


def _clusters(result: dict[str, Any]) -> Iterator[str]:
    clusters = result.get("clusters", [])
    shown = clusters[:PRINTED_CLUSTERS]
    measures = [name for name, value in (shown or [{}])[0].items() if isinstance(value, float)]
    measures = [name for name in measures if name != "share"]
    rows = [["cluster", "size", "share", *measures, ""]]
    for cluster in shown:
        sizes = [f"{cluster['size']:,}", f"{cluster['size'] / result['n_rows']:.0%}"]
        values = ["" if cluster.get(m) is None else f"{cluster[m]:.2f}" for m in measures]
        rows.append([str(cluster["label"]), *sizes, *values, cluster.get("description") or ""])
    if clusters:
        yield ""
        yield from _aligned(rows, right=set(range(len(rows[0]) - 1)))
        yield from _rest(len(clusters) - PRINTED_CLUSTERS)


def _facts(result: dict[str, Any]) -> Iterator[str]:
    """The columns in brief, then each member that is one value, such as `cost`."""
    used = Counter(c["type"] for c in result.get("columns", ()) if "left_out" not in c)
    if used:
        yield "Columns: " + ", ".join(f"{count:,} {type}" for type, count in used.items())
    for name, value in result.items():
        if name not in UNLISTED and isinstance(value, int | float | str):
            if isinstance(value, bool):
                value = "yes" if value else "no"
            elif isinstance(value, float):
                value = f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:,.6g}"
            yield f"{name.replace('_', ' ').capitalize()}: {value}"


def _warnings(document: dict[str, Any]) -> Iterator[str]:
    return (f"Warning: {warning['message']}" for warning in document["warnings"])


def _aligned(rows: list[list[str]], right: set[int]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if at in right else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield ("  " + "  ".join(cells)).rstrip()


def _rest(count: int) -> list[str]:
    return [f"  ... and {count:,} more"] if count > 0 else []


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
