"""The kept models. Storage has each one's file and record, and Redis an index of the records.

Every use asks Redis first, so a deletion on one host takes effect at once on all of them. A Redis
that has restarted or been emptied may have lost writes, so its index is first checked against
storage, in which a model exists for exactly as long as its file does.
"""

import io
import logging
import secrets
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any, BinaryIO

import msgspec
import orjson
from redis import ResponseError

from clustering.model.file import MODEL, decode_model
from clustering.model.model import SpectralModel
from worker.jobs.service import JobService
from worker.jobs.storage import MissingFile, StorageError
from worker.jobs.transitions import PREFIX
from worker.problems import ApiError
from worker.settings import MEGABYTE

log = logging.getLogger(__name__)

RECORD = "record.json"
# Names the index's last check: Redis's run id at the time, and a random part.
CHECKED = f"{PREFIX}checked"
CHECK_SECONDS = 3600
# The index of records whose files storage lacks.
ABSENT = "absent-models"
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


@dataclass(frozen=True)
class StoredRecord:
    owner: str
    model: ModelRecord
    format: int = 1


class ModelStore:
    """Thread-safe. Another owner's model is reported as not existing."""

    def __init__(self, service: JobService, cached_bytes: int = CACHED_BYTES) -> None:
        self._redis, self._storage = service.store.redis, service.storage
        self._cached_bytes, self._lock, self._checking = cached_bytes, Lock(), Lock()
        # From the least recently used to the most.
        self._loaded: OrderedDict[ModelRecord, SpectralModel] = OrderedDict()

    def keep(self, owner: str, job_id: str, content: bytes) -> ModelRecord:
        model, model_id = decode_model(content), secrets.token_hex(16)
        seconds, microseconds = self._redis.time()
        created = seconds * MICROSECONDS + microseconds
        record = ModelRecord(model_id, job_id, model.n_clusters, len(content), created)
        self._storage.require_room(len(content))
        try:
            self._store_record(StoredRecord(owner, record))
            self._storage.put(_path(model_id), io.BytesIO(content))
            self._redis.hset(_key(owner), model_id, orjson.dumps(record))
        except (StorageError, ResponseError):
            # The write was refused. After any other error the model may be in the index.
            self._storage.remove(_folder(model_id))
            raise
        return record

    def get(self, owner: str, model_id: str) -> ModelRecord:
        self.check_index()
        stored = self._redis.hget(_key(owner), model_id)
        if stored is None:
            raise _no_such_model()
        return ModelRecord(**orjson.loads(stored))

    def page(
        self, owner: str, before: int | None, limit: int
    ) -> tuple[list[ModelRecord], int | None]:
        """An owner's models, newest first, and the `before` of the next page if there is one."""
        self.check_index()
        records = [ModelRecord(**orjson.loads(text)) for text in self._redis.hvals(_key(owner))]
        records = [record for record in records if before is None or record.created < before]
        records.sort(key=lambda record: -record.created)
        return records[:limit], records[limit - 1].created if len(records) > limit else None

    def open(self, record: ModelRecord) -> BinaryIO:
        try:
            return self._storage.read(_path(record.id))
        except MissingFile:
            raise _no_such_model() from None

    def load(self, record: ModelRecord) -> SpectralModel:
        with self._lock:
            if record in self._loaded:
                self._loaded.move_to_end(record)
                return self._loaded[record]
        with self.open(record) as file:
            model = decode_model(file.read())
        with self._lock:
            self._loaded[record] = model
            held = sum(loaded.size_bytes for loaded in self._loaded)
            while held > self._cached_bytes:
                held -= self._loaded.popitem(last=False)[0].size_bytes
        return model

    def delete(self, owner: str, model_id: str) -> None:
        record = self.get(owner, model_id)
        # The index goes last, so that a deletion which fails halfway can be repeated.
        self._storage.remove(_folder(model_id))
        self._redis.hdel(_key(owner), model_id)
        with self._lock:
            self._loaded.pop(record, None)

    def check_index(self) -> str:
        """Reconcile unless this Redis has been since it started. Gives that check's name."""
        if checked := self._last_check():
            return checked
        with self._checking:
            return self._last_check() or self.reconcile()

    def reconcile(self) -> str:
        """Make the index list the models that storage has, and give storage any record it lacks."""
        check = f"{self._redis.info('server')['run_id']}:{secrets.token_hex(8)}"
        # A full Redis or disk must not stand in the way of a deletion, here or below.
        with suppress(ResponseError):
            self._redis.set(f"{CHECKED}:{check}", check, ex=CHECK_SECONDS)
        indexed = self._records("models")
        known = self._records(ABSENT) | indexed
        paths = set(self._storage.find("models"))
        present = {path.split("/")[1] for path in paths if path.endswith(MODEL)}
        for model_id in present ^ indexed.keys():
            if stored := known.get(model_id) or self._read_record(model_id):
                self._redis.transaction(partial(self._index, stored), _key(stored.owner))
        with suppress(StorageError):
            for model_id in present & known.keys():
                if _path(model_id, RECORD) not in paths:
                    self._store_record(known[model_id])
        # This fails if Redis was emptied meanwhile, and the check then does not count.
        with suppress(ResponseError):
            self._redis.rename(f"{CHECKED}:{check}", CHECKED)
        return check

    def _records(self, index: str) -> dict[str, StoredRecord]:
        prefix = _key("", index)
        stored = (
            StoredRecord(key.decode().removeprefix(prefix), ModelRecord(**orjson.loads(text)))
            for key in self._redis.scan_iter(f"{prefix}*", count=1000)
            for text in self._redis.hvals(key)
        )
        return {record.model.id: record for record in stored}

    def _last_check(self) -> str | None:
        server, check = self._redis.pipeline(False).info("server").get(CHECKED).execute()
        check = (check or b"").decode()
        return check if check.startswith(f"{server['run_id']}:") else None

    def _index(self, stored: StoredRecord, transaction: Any) -> None:
        """Redis refuses the transaction if a deletion intervenes, and it is then run again.

        A record without a file is set aside, not dropped: the store may be the wrong one, or
        only partly restored, and the record the only copy.
        """
        key, other = _key(stored.owner), _key(stored.owner, ABSENT)
        if not self._storage.find(_path(stored.model.id)):
            key, other = other, key
        transaction.multi()
        transaction.hset(key, stored.model.id, orjson.dumps(stored.model))
        transaction.hdel(other, stored.model.id)

    def _store_record(self, stored: StoredRecord) -> None:
        self._storage.put(_path(stored.model.id, RECORD), io.BytesIO(orjson.dumps(stored)))

    def _read_record(self, model_id: str) -> StoredRecord | None:
        try:
            with self._storage.read(_path(model_id, RECORD)) as file:
                return msgspec.json.decode(file.read(), type=StoredRecord)
        except (MissingFile, msgspec.DecodeError):
            log.warning("Model %s has no readable record, so its owner is unknown.", model_id)
            return None


def _key(owner: str, index: str = "models") -> str:
    return f"{PREFIX}{index}:{owner}"


def _folder(model_id: str) -> str:
    return f"models/{model_id}"


def _path(model_id: str, name: str = MODEL) -> str:
    return f"{_folder(model_id)}/{name}"


def _no_such_model() -> ApiError:
    return ApiError(404, "no_such_model", "There is no such model. It may have been deleted.")
