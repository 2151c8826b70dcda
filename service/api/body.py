"""Splits a JSON or multipart request into its parameters and its unparsed table."""

import io
import mmap
import os
from dataclasses import dataclass
from typing import Any, BinaryIO

import msgspec
from flask import request
from marshmallow import Schema
from werkzeug.exceptions import RequestEntityTooLarge

from clustering.errors import InputError
from clustering.reporting import suggestion
from service.api.context import job_service, own_job
from service.api.uploads import receiving, spooled_body, upload
from worker.jobs.files import input_path
from worker.jobs.record import Job
from worker.problems import ApiError

# `data` up to this size is parsed on submission, which is enough to find {"job": id} or [].
PEEK_BYTES = 1024
# Options are three levels deep at most. Far deeper ones could not be stored.
MAX_OPTION_DEPTH = 16


@dataclass(frozen=True)
class RequestBody:
    parameters: dict[str, Any]
    source: BinaryIO
    # The job whose input is reused.
    earlier: Job | None = None


class _FieldName(str):
    """A type of its own makes msgspec pass each key to a hook as it is read, so a body with
    millions of keys is refused at the first."""


def read_body(schema: Schema) -> RequestBody:
    """The parameters are validated against `schema`. The table stays bytes for its reader."""
    parts, file = _parts(["data", *schema.fields])
    data = parts.pop("data", None)
    if (data is None) == (file is None):
        raise InputError("missing_data", "Send the table once: as 'data', or as the part 'file'.")
    parameters: Any = schema.load(parts)
    return _inline(parameters, data) if file is None else RequestBody(parameters, _non_empty(file))


def read_parameters(schema: Schema) -> Any:
    """For a request that carries no table."""
    parts, file = _parts(list(schema.fields))
    return schema.load(parts if file is None else parts | {"file": None})


def _parts(names: list[str]) -> tuple[dict[str, Any], Any]:
    """The body's fields, which must be among `names`, and its file if it has one."""
    if request.is_json:
        request.max_content_length = job_service().settings.max_json_bytes
    elif request.mimetype != "multipart/form-data":
        raise ApiError(
            415, "unsupported_media_type", "Send application/json or multipart/form-data."
        )
    with receiving():
        parts, file = (
            (_json_parts(spooled_body(), names), None) if request.is_json else _form_parts()
        )
    return {_field_name(name, names): value for name, value in parts.items()}, file


def _json_parts(spool: BinaryIO, names: list[str]) -> dict[str, Any]:
    """`data` is checked for syntax but never built, and a large body is mapped, not loaded."""
    text: Any = b""
    if isinstance(spool, io.BytesIO):
        text = spool.getvalue()
    elif spool.tell():
        text = mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ)
    shape = dict[_FieldName, msgspec.Raw]
    parts = _decode("The body", text, shape, dec_hook=lambda _, name: _field_name(name, names))
    return {name: raw if name == "data" else _parameter(name, raw) for name, raw in parts.items()}


def _form_parts() -> tuple[dict[str, Any], Any]:
    # Forms and generated clients send a field that is left blank.
    parts: dict[str, Any] = {name: text for name, text in request.form.items() if text}
    if len(request.files.getlist("file")) > 1:
        raise InputError("invalid_request", "Send one 'file' part: a job takes one table.")
    files = request.files.to_dict()
    file = files.pop("file", None)
    for name, part in files.items():
        parts[name] = _within_field_limit(part.read((request.max_form_memory_size or 0) + 1))
    if isinstance(parts.get("data"), str):
        parts["data"] = parts["data"].encode()
    if "options" in parts:
        parts["options"] = _parameter("options", parts["options"] or "{}")
    return parts, None if file is None else file.stream


def _non_empty(file: BinaryIO) -> BinaryIO:
    if not file.seek(0, os.SEEK_END):
        raise InputError("empty_input", "The file is empty.")
    file.seek(0)
    return file


def _inline(parameters: dict[str, Any], data: Any) -> RequestBody:
    if bytes(memoryview(data)[:PEEK_BYTES]).lstrip()[:1] not in (b"[", b"{"):
        raise InputError(
            "invalid_data",
            'data must be a list of records, a list of lists, {"columns", "data"} or {"job"}.',
        )
    if len(data) <= PEEK_BYTES:
        value = _decode("data", data)
        if not value:
            raise InputError("empty_input", "The table has no rows.")
        if isinstance(value, dict) and value.keys() == {"job"}:
            earlier = own_job(str(value["job"]))
            return RequestBody(
                parameters, job_service().storage.read(input_path(earlier.id)), earlier
            )
    source = upload.spool()
    source.write(data)
    return RequestBody(parameters, _non_empty(source))


def _parameter(name: str, text: Any) -> Any:
    value = _decode(name, _within_field_limit(text))
    level = [value]
    for _ in range(MAX_OPTION_DEPTH):
        nested = [item for item in level if isinstance(item, dict | list)]
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise InputError("invalid_request", f"{name} is nested more than {MAX_OPTION_DEPTH} deep.")
    return value


def _within_field_limit(text: Any) -> Any:
    if len(text) > (request.max_form_memory_size or 0):
        raise RequestEntityTooLarge
    return text


def _field_name(name: str, known: list[str]) -> _FieldName:
    name = name[:PEEK_BYTES]
    if name not in known:
        hint = "; options go in 'options'" if "options" in known else ""
        detail = f"Unknown field {name!r}{hint}. {suggestion(name, known)}"
        raise ApiError(422, "unknown_field", detail)
    return _FieldName(name)


def _decode(what: str, text: Any, shape: Any = Any, dec_hook: Any = None) -> Any:
    try:
        return msgspec.json.decode(text, type=shape, dec_hook=dec_hook)
    except msgspec.ValidationError as error:
        raise InputError("invalid_request", f"{what} has the wrong form: {error}.") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise ApiError(400, "invalid_json", f"{what} is not valid JSON: {error}.") from None
