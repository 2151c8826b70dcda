"""Runs a job in this process, through the same code as a worker."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from clustering.methods import Request
from clustering.reporting import Progress
from worker.execution import execute
from worker.export import array_table
from worker.output import Output
from worker.settings import Settings


@dataclass(frozen=True)
class LocalJob:
    """A finished job. `remote.RemoteJob` has the same members."""

    output: Output
    source: BinaryIO

    @classmethod
    def run(cls, request: Request, source: BinaryIO, progress: Progress) -> "LocalJob":
        return cls(execute(request, source, progress, Settings.from_environment()), source)

    def result(self) -> dict[str, Any]:
        return self.output.summary

    def table(self, name: str) -> pa.Table:
        """The "labels", the "embedding" or the "matrix", as HTTP gives them."""
        rows = self.output.rows
        if name == "labels":
            return rows.select(["id", "label"])
        return array_table(name, rows["id"], self.output.arrays[name])

    def report(self) -> bytes:
        from worker.report.page import draw_report

        self.source.seek(0)
        return draw_report(self.output, self.source, Settings.from_environment())

    def model(self) -> bytes:
        from clustering.model.file import MODEL

        return self.output.documents[MODEL]
