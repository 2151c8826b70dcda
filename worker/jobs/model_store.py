"""The kept models: a file in storage for each, and a record in Redis that says it is there.

Every use asks Redis first, so a deletion on one host takes effect at once on all of them.
"""

import io
import secrets
from collections import OrderedDict
from dataclasses import dataclass
from threading import Lock

import orjson
from redis import ResponseError

from clustering.model.file import MODEL, decode_model
from clustering.model.model import SpectralModel
from worker.jobs.service import JobService
from worker.jobs.transitions import PREFIX
from worker.problems import ApiError
from worker.settings import MEGABYTE

# Of model files. The usual model is well under a megabyte.
CACHED_BYTES = 128 * MEGABYTE
MICROSECONDS = 10**6


@dataclass(frozen=True)
class ModelRecord:
    id: str
    # The job that fitted it, which may be long gone.
    job: str
    n_clusters: int
    size_bytes: int
    # Microseconds since 1970, by Redis's clock. It also orders the list.
    created: int

    @property
    def created_at(self) -> float:
        return self.created / MICROSECONDS


class ModelStore:
    """Thread-safe. Another owner's model is reported as not existing."""

    def __init__(self, service: JobService, cached_bytes: int = CACHED_BYTES) -> None:
        self._redis, self._storage = service.store.redis, service.storage
        self._cached_bytes, self._lock = cached_bytes, Lock()
        # From the least recently used to the most.
        self._loaded: OrderedDict[ModelRecord, SpectralModel] = OrderedDict()

    def keep(self, owner: str, job_id: str, content: bytes) -> ModelRecord:
        model, model_id = decode_model(content), secrets.token_hex(16)
        seconds, microseconds = self._redis.time()
        created = seconds * MICROSECONDS + microseconds
        record = ModelRecord(model_id, job_id, model.n_clusters, len(content), created)
        self._storage.put(f"{_folder(record)}/{MODEL}", io.BytesIO(content))
        try:
            self._redis.hset(_key(owner), model_id, orjson.dumps(record))
        except ResponseError:
            # Redis refused the write. After any other error the record may exist.
            self._storage.remove(_folder(record))
            raise
        return record

    def get(self, owner: str, model_id: str) -> ModelRecord:
        stored = self._redis.hget(_key(owner), model_id)
        if stored is None:
            raise _no_such_model()
        return ModelRecord(**orjson.loads(stored))

    def page(
        self, owner: str, before: int | None, limit: int
    ) -> tuple[list[ModelRecord], int | None]:
        """An owner's models, newest first, and the `before` of the next page if there is one."""
        records = [ModelRecord(**orjson.loads(text)) for text in self._redis.hvals(_key(owner))]
        records = [record for record in records if before is None or record.created < before]
        records.sort(key=lambda record: -record.created)
        return records[:limit], records[limit - 1].created if len(records) > limit else None

    def read(self, record: ModelRecord) -> bytes:
        try:
            with self._storage.read(f"{_folder(record)}/{MODEL}") as file:
                return file.read()
        except FileNotFoundError:
            raise _no_such_model() from None

    def load(self, record: ModelRecord) -> SpectralModel:
        with self._lock:
            if record in self._loaded:
                self._loaded.move_to_end(record)
                return self._loaded[record]
        model = decode_model(self.read(record))
        with self._lock:
            self._loaded[record] = model
            held = sum(loaded.size_bytes for loaded in self._loaded)
            while held > self._cached_bytes:
                held -= self._loaded.popitem(last=False)[0].size_bytes
        return model

    def delete(self, owner: str, model_id: str) -> None:
        record = self.get(owner, model_id)
        # The record goes last, so that a deletion which fails halfway can be repeated.
        self._storage.remove(_folder(record))
        self._redis.hdel(_key(owner), model_id)
        with self._lock:
            self._loaded.pop(record, None)


def _key(owner: str) -> str:
    return f"{PREFIX}models:{owner}"


def _folder(record: ModelRecord) -> str:
    return f"models/{record.id}"


def _no_such_model() -> ApiError:
    return ApiError(404, "no_such_model", "There is no such model. It may have been deleted.")
