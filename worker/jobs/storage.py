"""Files behind fsspec: a folder by default, a bucket across hosts.

Paths are relative to the root, and no part of one comes from a caller unchecked. A file is first
written to a local spool and then put in place whole, so a reader never sees part of one.
"""

import errno
import fcntl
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
REMOVAL_ATTEMPTS = 3
# Enough for Redis to restart, rewrite its log and record deletions.
BALLAST_BYTES = 8 * MEGABYTE
# A spool is locked just after it is made.
NEW_SPOOL_SECONDS = 2

fsspec.register_implementation(
    "s3",
    "worker.jobs.bucket.BucketFileSystem",
    clobber=True,
    errtxt="S3 needs Fiedler's `s3` extra",
)


class StorageError(OSError):
    """The store is full or unreachable, whichever exception its client raised."""


class MissingFile(FileNotFoundError):
    """The store answered, and has nothing at `path`."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path


def load_driver(settings: Settings) -> None:
    """Import the store's client without connecting. Raises ImportError or ValueError."""
    fsspec.get_filesystem_class(fsspec.utils.get_protocol(settings.storage_url))


def open_storage(settings: Settings) -> "Storage":
    url = settings.storage_url or os.path.join(settings.data_dir, "files")
    # Other hosts write too, so a remembered listing would be stale.
    files, root = fsspec.url_to_fs(url, use_listings_cache=False)
    if getattr(files, "local_file", False):
        return FolderStorage(files, root, settings.min_free_disk_bytes)
    return Storage(files, root)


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
        """A local, seekable file. Raises MissingFile if there is none."""
        with _storage_errors(), suppress(FileNotFoundError):
            return self._read(f"{self._root}/{path}")
        raise MissingFile(path)

    def names(self, folder: str) -> list[str]:
        """The files and folders in a folder. A bucket may also list a marker of the folder itself,
        whose empty name would stand for all that is in it."""
        with _storage_errors(), suppress(FileNotFoundError):
            paths = self._files.ls(f"{self._root}/{folder}", detail=False)
            return [name for name in map(os.path.basename, paths) if name]
        return []

    def find(self, path: str) -> list[str]:
        """The paths of the files at or below `path`."""
        with _storage_errors():
            found = self._files.find(f"{self._root}/{path}", detail=True)
        files = (name for name, entry in found.items() if entry["type"] != "directory")
        return [name.removeprefix(f"{self._root}/") for name in files]

    def modified(self, path: str) -> float:
        with _storage_errors():
            return self._files.modified(f"{self._root}/{path}").timestamp()

    def remove(self, path: str) -> None:
        """Remove a file or a folder, if it is there. The outcome is checked, because S3 refuses
        single keys within an answer of 200, and s3fs ignores that."""
        for _ in range(REMOVAL_ATTEMPTS):
            with _storage_errors(), suppress(FileNotFoundError):
                self._remove(f"{self._root}/{path}")
            if not self.find(path):
                return
        raise StorageError(f"The store did not remove {path}.")

    def require_room(self, size: int, accepted: bool = False) -> None:
        """Raise StorageError unless `size` bytes fit beside the reserve. The work of `accepted`
        jobs may use half of that, and the rest is for Redis's log. A bucket has no limit."""

    def free_space(self) -> None:
        """Give back what is held for nothing. Unnamed temporary files need no removal."""

    def _put(self, path: str, source: BinaryIO) -> None:
        file = self._files.open(path, "wb", block_size=TRANSFER_BYTES)
        try:
            shutil.copyfileobj(source, file, TRANSFER_BYTES)
            file.close()
        except BaseException:
            # Closing it, as `with` and the garbage collector do, would commit the parts so far.
            file.closed = True
            file.discard()
            raise

    def _remove(self, path: str) -> None:
        self._files.rm(path, recursive=True)

    def _read(self, path: str) -> BinaryIO:
        with self._files.open(path, "rb", cache_type="none") as file:
            copy = self.spool()
            shutil.copyfileobj(file, copy, TRANSFER_BYTES)
        copy.seek(0)
        return copy


class FolderStorage(Storage):
    """A local folder, in which a spool or a stored file is put elsewhere by a link, not a copy."""

    def __init__(self, files: fsspec.AbstractFileSystem, root: str, reserve: int) -> None:
        super().__init__(files, root)
        self._spools, self._reserve = f"{root}/spools", reserve

    def spool(self) -> BinaryIO:
        return io.BufferedRandom(_Spool(self, self._new_spool(), "x+"))

    def require_room(self, size: int, accepted: bool = False) -> None:
        if self._free_bytes() - size < (self._reserve // 2 if accepted else self._reserve):
            raise StorageError(os.strerror(errno.ENOSPC))

    def free_space(self) -> None:
        """Remove the spools of dead processes, and the ballast if another program has filled the
        disk: Redis exits when it cannot write, and nothing can be deleted without it."""
        for name in self.names("spools"):
            path = f"{self._spools}/{name}"
            with suppress(FileNotFoundError, BlockingIOError), open(path, "r+b") as spool:
                if time.time() - os.stat(path).st_ctime > NEW_SPOOL_SECONDS:
                    fcntl.flock(spool, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    os.unlink(path)
        if (free := self._free_bytes()) < MEGABYTE:
            self.remove("ballast")
        elif free > self._reserve + 2 * BALLAST_BYTES and not self.find("ballast"):
            # Random, because a file system may compress.
            self.put("ballast", io.BytesIO(os.urandom(BALLAST_BYTES)))

    def _free_bytes(self) -> int:
        _make_folder(self._root)
        return shutil.disk_usage(self._root).free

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
                return io.BufferedRandom(_Spool(self, name, "r+"))
        return None

    def _new_spool(self) -> str:
        _make_folder(self._spools)
        return f"{self._spools}/{secrets.token_hex(8)}"

    def _read(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def _remove(self, path: str) -> None:
        """Synced, or a power cut could bring a deleted model back."""
        super()._remove(path)
        _sync(os.path.dirname(path))


class _Spool(io.FileIO):
    """Every stored byte passes through one. Its lock tells the janitor that it is in use."""

    _written_back = 0

    def __init__(self, storage: Storage, path: str, mode: str) -> None:
        super().__init__(path, mode, opener=partial(os.open, mode=0o600))
        self._storage = storage
        fcntl.flock(self, fcntl.LOCK_SH)

    def write(self, data: Any) -> int:
        """A megabyte at a time, so that writers cannot together overrun the reserve. Each one's
        write-back starts at once, so the final fsync has little to do."""
        self._storage.require_room(len(data), accepted=True)
        count = super().write(data[:MEGABYTE])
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
    except (MissingFile, MemoryError, StorageError):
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
