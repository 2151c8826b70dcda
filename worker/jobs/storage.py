"""Files behind fsspec: a folder by default, a bucket across hosts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import fsspec

from worker.settings import Settings


class Storage:
    """Paths are relative to the root. No part of one ever comes from a caller unchecked."""

    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or os.path.join(settings.data_dir, "files")
        self._files, self._root = fsspec.url_to_fs(url)
        self._is_local = getattr(self._files, "local_file", False)

    def read(self, path: str) -> BinaryIO:
        return self._files.open(f"{self._root}/{path}", "rb")

    @contextmanager
    def write(self, path: str) -> Iterator[BinaryIO]:
        """A file that is on disk, not just in the page cache, once the block ends."""
        path = f"{self._root}/{path}"
        if self._is_local:
            self._files.makedirs(os.path.dirname(path), exist_ok=True)
        with self._files.open(path, "wb") as file:
            yield file
            if self._is_local:
                file.flush()
                os.fsync(file.fileno())

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{folder}", recursive=True)
