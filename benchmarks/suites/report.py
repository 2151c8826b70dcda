"""Reasons and the report"""

from benchmarks.bench import timed
from clustering.explanation.reasons import explain
from tests.support.core import table_of
from tests.support.gallery import as_csv, mixed

SIZES = (1_000, 1_000_000)


def grouped_summaries(frame, labels):
    """What an analyst would write in pandas. It gives the figures, but ranks and words nothing."""
    numbers = frame.select_dtypes("number")
    groups = numbers.groupby(labels)
    shares = [
        frame[name].groupby(labels).value_counts(normalize=True)
        for name in frame.columns.difference(numbers.columns)
    ]
    return groups.quantile([0.25, 0.5, 0.75]), groups.mean(), shares


def _reasons_row(bench, n_rows):
    frame, labels = mixed(n_rows, bench.seed)
    table = table_of(frame)
    ours = bench.python(lambda: explain(table, labels, None))
    peer = timed(lambda: grouped_summaries(frame, labels))
    quality = f"from {ours.value.explained_rows:,} rows"
    bench.row(
        f"Reasons, {n_rows:,} rows, Python", ours, quality, "pandas groupby", peer, "all rows"
    )


def _report_rows(bench, n_rows):
    job = bench.service.run(as_csv(mixed(n_rows, bench.seed)[0]), n_clusters=6)
    for request, repeats in (("first request", 1), ("later requests", 3)):
        measure = timed(lambda: bench.service.get(job["links"]["report"]), repeats)
        measure.value.raise_for_status()
        size = f"{len(measure.value.content) / 1000:.0f} kB"
        bench.row(f"Report, {n_rows:,} rows, HTTP, {request}", measure, size)


def reasons(bench):
    for n_rows in SIZES:
        _reasons_row(bench, n_rows)


def report(bench):
    for n_rows in SIZES:
        _report_rows(bench, n_rows)


CASES = (reasons, report)
