"""The end of the report: how the columns were read, and the options that ran."""

from typing import Any

import orjson

from clustering.explanation.wording import shortened
from worker.report.blocks import DataTable, Panel, Section
from worker.report.subject import Subject

LISTED_COLUMNS, LONGEST_OPTION = 50, 200


def how_it_ran(subject: Subject) -> Section:
    result, panels = subject.result, []
    if columns := result.get("columns"):
        rows = [
            [shortened(column["name"]), _read_as(column), f"{column.get('missing', 0):,}"]
            for column in columns[:LISTED_COLUMNS]
        ]
        caption = f"The first {len(rows)} of {len(columns):,}." if len(rows) < len(columns) else ""
        panels.append(Panel("Columns", DataTable(["Column", "Read as", "Missing"], rows), caption))
    given = {"method": subject.method, "kind": subject.kind} | result["options"]
    options = [[name, _written(value)] for name, value in given.items()]
    panels.append(Panel("Options", DataTable(["Option", "Value"], options)))
    return Section("How it was run", panels, result.get("choice", {}).get("summary", ""))


def _read_as(column: dict[str, Any]) -> str:
    if reason := column.get("left_out"):
        return "row id" if reason == "id" else f"left out ({reason.replace('_', ' ')})"
    levels = f", {column['n_levels']:,} levels" if column.get("n_levels") else ""
    return column.get("type", "as written") + levels


def _written(value: Any) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode().replace('",', '", ')
    return shortened(text, LONGEST_OPTION)
