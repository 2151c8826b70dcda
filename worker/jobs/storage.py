"""Files behind fsspec: a folder by default, a bucket across hosts.

Paths are relative to the root, and no part of one comes from a caller unchecked. A file is first
written to a local spool and then put in place whole, so a reader never sees part of one.
"""

import errno
import io
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, cast

import fsspec

from worker.settings import MEGABYTE, Settings

# The size of the blocks in which a file travels to or from a bucket.
TRANSFER_BYTES = 8 * MEGABYTE

fsspec.register_implementation(
    "s3",
    "worker.jobs.bucket.BucketFileSystem",
    clobber=True,
    errtxt="S3 needs Fiedler's `s3` extra",
)


class StorageError(OSError):
    """The store is full or unreachable, whichever exception its client raised."""


def load_driver(settings: Settings) -> None:
    """Import the store's client without connecting. Raises ImportError or ValueError."""
    fsspec.get_filesystem_class(fsspec.utils.get_protocol(settings.storage_url))


def open_storage(settings: Settings) -> "Storage":
    url = settings.storage_url or os.path.join(settings.data_dir, "files")
    # Other hosts write too, so a remembered listing would be stale.
    files, root = fsspec.url_to_fs(url, use_listings_cache=False)
    return (FolderStorage if getattr(files, "local_file", False) else Storage)(files, root)


class Storage:
    """Any store that fsspec can reach."""

    def __init__(self, files: fsspec.AbstractFileSystem, root: str) -> None:
        self._files, self._root = files, root

    def spool(self) -> BinaryIO:
        """An empty local file that is removed when it is closed, and that `put` takes cheaply."""
        return cast(BinaryIO, tempfile.TemporaryFile())

    def put(self, path: str, source: BinaryIO) -> None:
        """Store the whole of `source`, durably."""
        source.seek(0)
        with _storage_errors():
            self._put(f"{self._root}/{path}", source)

    @contextmanager
    def write(self, path: str) -> Iterator[BinaryIO]:
        """A file that is put at `path` if the block ends well."""
        with _storage_errors(OSError), self.spool() as file:
            yield file
            self.put(path, file)

    def read(self, path: str) -> BinaryIO:
        """A local, seekable file. Raises FileNotFoundError if there is none."""
        with _storage_errors():
            return self._read(f"{self._root}/{path}")

    def names(self, folder: str) -> list[str]:
        with _storage_errors(), suppress(FileNotFoundError):
            paths = self._files.ls(f"{self._root}/{folder}", detail=False)
            return [os.path.basename(path) for path in paths]
        return []

    def remove(self, path: str) -> None:
        """Remove a file or a folder, if it is there."""
        with _storage_errors(), suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{path}", recursive=True)

    def require_room(self, free_bytes: int) -> None:
        """Raise StorageError if less than this is free. A bucket has no limit."""

    def remove_spools(self, idle_seconds: float) -> None:
        """Remove the spools of dead processes. Unnamed temporary files need no removal."""

    def _put(self, path: str, source: BinaryIO) -> None:
        with self._files.open(path, "wb", block_size=TRANSFER_BYTES) as file:
            shutil.copyfileobj(source, file, TRANSFER_BYTES)

    def _read(self, path: str) -> BinaryIO:
        with self._files.open(path, "rb", cache_type="none") as file:
            copy = self.spool()
            shutil.copyfileobj(file, copy, TRANSFER_BYTES)
        copy.seek(0)
        return copy


class FolderStorage(Storage):
    """A local folder, in which a spool or a stored file is put elsewhere by a link, not a copy."""

    @property
    def _spools(self) -> str:
        return f"{self._root}/spools"

    def spool(self) -> BinaryIO:
        return _Spool(io.FileIO(self._new_spool(), "x+", opener=partial(os.open, mode=0o600)))

    def require_room(self, free_bytes: int) -> None:
        _make_folder(self._root)
        if shutil.disk_usage(self._root).free < free_bytes:
            raise StorageError(os.strerror(errno.ENOSPC))

    def remove_spools(self, idle_seconds: float) -> None:
        for name in self.names("spools"):
            with suppress(FileNotFoundError):
                if time.time() - os.stat(f"{self._spools}/{name}").st_ctime > idle_seconds:
                    os.unlink(f"{self._spools}/{name}")

    def _put(self, path: str, source: BinaryIO) -> None:
        linked = self._linked(source)
        with linked or self.spool() as staged:
            if not linked:
                shutil.copyfileobj(source, staged, MEGABYTE)
            staged.flush()
            os.fsync(staged.fileno())
            _make_folder(os.path.dirname(path))
            os.replace(staged.name, path)
        _sync(os.path.dirname(path))

    def _linked(self, source: BinaryIO) -> BinaryIO | None:
        """None for a source from elsewhere, and on a file system without hard links."""
        if str(getattr(source, "name", "")).startswith(self._root):
            source.flush()
            with suppress(OSError):
                os.link(source.name, name := self._new_spool())
                return _Spool(io.FileIO(name, "r+"))
        return None

    def _new_spool(self) -> str:
        _make_folder(self._spools)
        return f"{self._spools}/{secrets.token_hex(8)}"

    def _read(self, path: str) -> BinaryIO:
        return open(path, "rb")


class _Spool(io.BufferedRandom):
    _written_back = 0

    def write(self, data: Any) -> int:
        """Start the write-back of each megabyte at once, so the final fsync has little to do."""
        count = super().write(data)
        if sys.platform == "linux" and (size := self.tell() - self._written_back) >= MEGABYTE:
            os.posix_fadvise(self.fileno(), self._written_back, size, os.POSIX_FADV_DONTNEED)
            self._written_back += size
        return count

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.name)
        super().close()


@contextmanager
def _storage_errors(failure: type[Exception] = Exception) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, MemoryError, StorageError):
        raise
    except failure as error:
        raise StorageError(f"{type(error).__name__}: {error}") from error


def _make_folder(path: str) -> None:
    """Each new folder's name is synced too, or a power cut could lose all that is in it."""
    if not os.path.isdir(path):
        _make_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)
        _sync(os.path.dirname(path))


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
