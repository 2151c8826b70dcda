"""The files that a command writes. They are checked before the work, and never half written."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from service.cli.failure import BAD_USAGE, CANNOT_WRITE, Failure

TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".parquet", ".json", ".jsonl")
TABLE_FLAGS = {
    "--out": (*TABLE_SUFFIXES, ".npy"),
    "--save-embedding": (*TABLE_SUFFIXES, ".npy"),
    "--write-back": TABLE_SUFFIXES,
}


def check_targets(targets: Mapping[str, str | None], inputs: Sequence[BinaryIO]) -> None:
    """`targets` has the path, if any, of each flag that names one."""
    taken: dict[str, str] = {}
    for flag, path in targets.items():
        if path is None:
            continue
        place = path if path == "-" else os.path.realpath(path)
        if (other := taken.setdefault(place, flag)) != flag:
            raise Failure(f"{other} and {flag} both name {path}.", BAD_USAGE)
        if flag in TABLE_FLAGS and suffix_of(path) not in TABLE_FLAGS[flag]:
            known = ", ".join(filter(None, TABLE_FLAGS[flag]))
            raise Failure(f"{flag} cannot write {suffix_of(path)}, only {known}.", BAD_USAGE)
        if path == "-":
            continue
        if os.path.exists(path):
            if any(_is_same_file(path, file) for file in inputs):
                raise Failure(f"{flag} would overwrite the input {path}.", BAD_USAGE)
            writable = os.access(path, os.W_OK)
        else:
            writable = os.access(os.path.dirname(place), os.W_OK | os.X_OK)
        if not writable:
            raise Failure(f"Cannot write {path}: no such folder, or no permission.", CANNOT_WRITE)


def suffix_of(path: str) -> str:
    return Path(path).suffix.lower()


def write(path: str, content: bytes) -> None:
    if path == "-":
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    place = Path(path).resolve()
    if os.path.exists(path) and not place.is_file():
        # A device or a pipe cannot be replaced.
        Path(path).write_bytes(content)
        return
    temporary = place.with_name(f".{place.name}.{os.getpid()}")
    try:
        temporary.touch(place.stat().st_mode if place.exists() else 0o666, exist_ok=False)
        temporary.write_bytes(content)
        temporary.replace(place)
    finally:
        temporary.unlink(missing_ok=True)


def _is_same_file(path: str, file: BinaryIO) -> bool:
    try:
        opened = os.fstat(file.fileno())
    except OSError:
        return False
    return stat.S_ISREG(opened.st_mode) and os.path.samestat(os.stat(path), opened)
