"""What `cluster` and `predict` share: their common flags, the input, the bar and the printing."""

import atexit
import gc
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import click

from clustering.reporting import Progress
from service.cli.flags import Flag

BAR_STEPS = 100
GC_THRESHOLD = 100_000
OUTPUT, SERVICE = "Output", "On a service"


def path_flag(*names: str, help: str) -> Callable[[Any], Any]:
    type = click.Path(dir_okay=False, allow_dash=True, readable=False)
    return click.option(*names, cls=Flag, section=OUTPUT, type=type, metavar="PATH", help=help)


def shared_flags(command: Any) -> Any:
    def flag(*names: str, section: str, **attributes: Any) -> Callable[[Any], Any]:
        return click.option(*names, cls=Flag, section=section, **attributes)

    flags = [
        path_flag("--write-back", help="Write a copy of the input with a cluster column."),
        flag("--json", "as_json", section=OUTPUT, is_flag=True, help="Print JSON, not a summary."),
        flag("--url", section=SERVICE, metavar="URL", help="Use this service, not this process."),
        flag(
            "--api-key",
            section=SERVICE,
            metavar="KEY",
            envvar="FIEDLER_API_KEY",
            help="Better given as FIEDLER_API_KEY, which other users cannot see.",
        ),
        flag(
            "--retries",
            section=SERVICE,
            type=click.IntRange(0),
            metavar="N",
            default=6,
            show_default=True,
            help="Further tries of each request while the service is away or busy.",
        ),
    ]
    for add in reversed(flags):
        command = add(command)
    return command


@contextmanager
def rereadable(file: BinaryIO) -> Iterator[BinaryIO]:
    """A pipe is copied to a temporary file, since a retry or a report reads the input again."""
    if not _is_pipe(file) and file.seekable() and not file.tell():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


@contextmanager
def progress_bar() -> Iterator[Progress]:
    bar: Any
    with click.progressbar(
        length=BAR_STEPS,
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
        show_eta=False,
        item_show_func=lambda stage: stage,
        update_min_steps=0,
    ) as bar:

        def progress(stage: str, done: float) -> None:
            bar.update(max(0, round(done * BAR_STEPS) - bar.pos), stage)

        yield progress
        progress("done", 1)


def reduce_gc() -> None:
    """Collecting cycles during imports and at exit would take longer than a small job."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)


def show(
    document: dict[str, Any],
    describe: Callable[[dict[str, Any]], str],
    as_json: bool,
    to_stderr: bool = False,
) -> None:
    """`to_stderr` is for when standard output carries a file."""
    text = json.dumps(document, indent=2, default=_listed) if as_json else describe(document)
    # Windows gives redirected output a code page, which lacks most characters.
    encoding = sys.stdout.encoding
    click.echo(text.encode(encoding, "replace").decode(encoding), err=to_stderr)


def _is_pipe(file: BinaryIO) -> bool:
    """On Windows a pipe claims to be seekable."""
    with suppress(OSError):
        return stat.S_ISFIFO(os.fstat(file.fileno()).st_mode)
    return False


def _listed(array: Any) -> Any:
    return array.tolist()
