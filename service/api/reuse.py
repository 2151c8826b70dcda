"""`{"job": id}` as data: the input is read as that job read it, unless the request says not."""

from typing import Any

from clustering.methods import load_request
from clustering.options.reading import ReadingOptions
from worker.jobs.record import Job

# The options that describe an input, and not what to do with it.
OF_THE_FILE = set(ReadingOptions.schema()().fields)
OF_ITS_KIND = {"id_column", "column_types", "level_order", "squared", "symmetrise"}


def inherited(parameters: dict[str, Any], earlier: Job) -> dict[str, Any]:
    kind = earlier.kind if parameters["kind"] is None else parameters["kind"]
    taken = load_request(parameters["method"], kind, None).options.schema()().fields
    names = OF_THE_FILE | OF_ITS_KIND if kind == earlier.kind else OF_THE_FILE
    kept = {name: given for name, given in earlier.options.items() if name in names & taken.keys()}
    return parameters | {"kind": kind, "options": kept | (parameters["options"] or {})}
