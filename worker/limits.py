"""The limits that follow from a request's options. The reader enforces those on the input."""

from clustering.errors import LimitError, OptionError
from clustering.methods import Request
from worker.settings import MEGABYTE, Settings, variable

# The typed columns and their encoded coordinates, beside the cells as they were read.
CELL_BYTES = 8
# For each row and cluster: the embedding in single precision, and one working copy.
COORDINATE_BYTES = 8
# For each pair of rows: a dense affinity or distance, and one working copy.
PAIR_BYTES = 8


def check_clusters(request: Request, limits: Settings) -> None:
    if (count := _clusters(request)) > limits.max_clusters:
        raise OptionError(
            "too_many_clusters",
            f"n_clusters is {count:,}, and the limit is {limits.max_clusters:,} "
            f"({variable('max_clusters')}).",
        )


def check_memory(request: Request, shape: tuple[int, int], read: int, limits: Settings) -> None:
    """Refuse a table of `shape`, whose cells take `read` bytes, if its job cannot fit.

    The estimate errs low. A job that passes it and then outgrows the limit is stopped.
    """
    rows, columns = shape
    needed = read + rows * (columns * CELL_BYTES + _clusters(request) * COORDINATE_BYTES)
    is_dense = getattr(request.options, "graph", None) == "dense"
    if request.options.kind == "table" and is_dense:
        needed += rows**2 * PAIR_BYTES
    if needed > limits.max_job_memory_bytes:
        raise LimitError(
            "too_much_memory",
            f"{rows:,} rows by {columns:,} columns would take about {needed // MEGABYTE:,} MB"
            f"{' with graph dense' if is_dense else ''}, and {memory_limit(limits)}.",
        )


def memory_limit(limits: Settings) -> str:
    megabytes = limits.max_job_memory_bytes // MEGABYTE
    return f"a job may use {megabytes:,} MB ({variable('max_job_memory_bytes')})"


def _clusters(request: Request) -> int:
    count = getattr(request.options, "n_clusters", None)
    return count if isinstance(count, int) else 0
