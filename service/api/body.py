"""Splits a JSON or multipart request into its parameters and its unparsed table."""

import io
import mmap
import os
import re
from dataclasses import dataclass
from functools import cache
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

# `data` up to this size is looked at on submission; it is all that {"job": id} or [] can take.
GLANCED_BYTES = 1024
# Options are three levels deep at most. Far deeper ones could not be stored.
MOST_DEPTH = 16


@dataclass(frozen=True)
class Body:
    parameters: dict[str, Any]
    source: BinaryIO
    # The job whose input is reused.
    earlier: Job | None = None


def read_body(schema: Schema) -> Body:
    """The parameters are validated against `schema`. The table stays bytes for its reader."""
    if request.is_json:
        request.max_content_length = job_service().settings.max_json_bytes
    elif request.mimetype != "multipart/form-data":
        raise ApiError(
            415,
            "unsupported_media_type",
            "Send application/json, or multipart/form-data with a 'file' part.",
        )
    with receiving():
        parts, file = (_json_parts(schema), None) if request.is_json else _form_parts()
    data = parts.pop("data", None)
    if (data is None) == (file is None):
        raise InputError("missing_data", "Send the table once: as 'data', or as the part 'file'.")
    for name in sorted(parts.keys() - schema.fields.keys()):
        raise _unknown_field(name, schema)
    parameters: Any = schema.load(parts)
    return _inline(parameters, data) if file is None else Body(parameters, _filled(file))


def _json_parts(schema: Schema) -> dict[str, Any]:
    """`data` is checked for syntax but never built, and a large body is mapped, not loaded."""
    spool = spooled_body()
    text: Any = b""
    if isinstance(spool, io.BytesIO):
        text = spool.getvalue()
    elif spool.tell():
        text = mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        envelope = _decode("The body", text, _envelope(("data", *schema.fields)))
    except InputError as error:
        unknown = re.search(r"unknown field `(.*)`", str(error), re.S)
        raise _unknown_field(unknown[1], schema) if unknown else error from None
    parts = {name: raw for name, raw in msgspec.structs.asdict(envelope).items() if raw}
    return {name: raw if name == "data" else _parameter(name, raw) for name, raw in parts.items()}


@cache
def _envelope(names: tuple[str, ...]) -> type[msgspec.Struct]:
    members = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
    return msgspec.defstruct("Body", members, forbid_unknown_fields=True)


def _form_parts() -> tuple[dict[str, Any], Any]:
    parts: dict[str, Any] = request.form.to_dict()
    if len(request.files.getlist("file")) > 1:
        raise InputError("invalid_request", "Send one 'file' part: a job takes one table.")
    files = request.files.to_dict()
    file = files.pop("file", None)
    for name, part in files.items():
        parts[name] = _short(part.read((request.max_form_memory_size or 0) + 1))
    if isinstance(parts.get("data"), str):
        parts["data"] = parts["data"].encode()
    if "options" in parts:
        parts["options"] = _parameter("options", parts["options"] or "{}")
    return parts, None if file is None else file.stream


def _filled(file: BinaryIO) -> BinaryIO:
    if not file.seek(0, os.SEEK_END):
        raise InputError("empty_input", "The file is empty.")
    file.seek(0)
    return file


def _inline(parameters: dict[str, Any], data: Any) -> Body:
    if bytes(memoryview(data)[:GLANCED_BYTES]).lstrip()[:1] not in (b"[", b"{"):
        raise InputError(
            "invalid_data",
            'data must be a list of records, a list of lists, {"columns", "data"} or {"job"}.',
        )
    if len(data) <= GLANCED_BYTES:
        value = _decode("data", data)
        if not value:
            raise InputError("empty_input", "The table has no rows.")
        if isinstance(value, dict) and value.keys() == {"job"}:
            earlier = own_job(str(value["job"]))
            return Body(parameters, job_service().storage.read(input_path(earlier.id)), earlier)
    source = upload.spool()
    source.write(data)
    return Body(parameters, _filled(source))


def _parameter(name: str, text: Any) -> Any:
    value = _decode(name, _short(text))
    level = [value]
    for _ in range(MOST_DEPTH):
        nested = [item for item in level if isinstance(item, dict | list)]
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise InputError("invalid_request", f"{name} is nested more than {MOST_DEPTH} deep.")
    return value


def _short(text: Any) -> Any:
    if len(text) > (request.max_form_memory_size or 0):
        raise RequestEntityTooLarge
    return text


def _unknown_field(name: str, schema: Schema) -> InputError:
    name = name[:GLANCED_BYTES]
    hint = suggestion(name, ["data", *schema.fields])
    return InputError("unknown_field", f"Unknown field {name!r}; options go in 'options'. {hint}")


def _decode(what: str, text: Any, shape: Any = Any) -> Any:
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.ValidationError as error:
        raise InputError("invalid_request", f"{what} has the wrong form: {error}.") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise ApiError(400, "invalid_json", f"{what} is not valid JSON: {error}.") from None
