"""Runs a job in this process, through the same code as a worker."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa

from clustering.arrays import Floats
from clustering.reporting import Progress
from worker.execution import execute
from worker.methods.catalogue import Request
from worker.methods.output import Output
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

    def rows(self) -> pa.Table:
        return self.output.rows

    def array(self, name: str) -> tuple[pa.ChunkedArray, Floats]:
        return self.output.rows["id"], self.output.arrays[name]

    def report(self) -> bytes:
        from worker.report.page import draw_report

        self.source.seek(0)
        return draw_report(self.output, self.source, Settings.from_environment())

    def model(self) -> bytes:
        from worker.models.codec import MODEL

        return self.output.documents[MODEL]
