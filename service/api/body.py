"""Splits a JSON or multipart request into its parameters and its unparsed table."""

import io
from dataclasses import dataclass
from typing import Any, BinaryIO

import msgspec
from flask import request
from marshmallow import Schema

from clustering.errors import InputError
from clustering.reporting import suggestion
from service.api.context import desk, own_job
from worker.jobs.files import input_path
from worker.problems import Refusal

# `data` up to this size is looked at on submission; it is all that {"job": id} or [] can take.
GLANCED_BYTES = 1024


@dataclass(frozen=True)
class Body:
    parameters: dict[str, Any]
    source: BinaryIO


def read_body(schema: Schema) -> Body:
    """The parameters are validated against `schema`. The table stays bytes for its reader."""
    data: Any
    upload = None
    if request.is_json:
        request.max_content_length = desk().settings.max_json_bytes
        # Raw values are checked for syntax but never built, so a large table costs little here.
        parts = _decode("The body", request.get_data(), dict[str, msgspec.Raw])
        data = parts.pop("data", None)
        parameters = {name: _decode(name, raw) for name, raw in parts.items()}
    elif request.mimetype == "multipart/form-data":
        parameters = request.form.to_dict()
        uploads = request.files.to_dict()
        upload = uploads.pop("file", None)
        parameters |= {
            name: part.read(request.max_form_memory_size) for name, part in uploads.items()
        }
        data = parameters.pop("data", None)
        data = data.encode() if isinstance(data, str) else data
        if "options" in parameters:
            parameters["options"] = _decode("options", parameters["options"] or "{}")
    else:
        raise Refusal(
            415,
            "unsupported_media_type",
            "Send application/json, or multipart/form-data with a 'file' part.",
        )
    if (data is None) == (upload is None):
        raise InputError("missing_data", "Send the table once: as 'data', or as the part 'file'.")
    if upload is not None and not upload.stream.read(1):
        raise InputError("empty_input", "The file is empty.")
    if upload is not None:
        upload.stream.seek(0)
    for name in sorted(parameters.keys() - schema.fields.keys()):
        hint = suggestion(name, schema.fields)
        raise InputError(
            "unknown_field", f"Unknown field {name!r}; options go in 'options'. {hint}"
        )
    return Body(schema.load(parameters), upload.stream if upload is not None else _inline(data))  # type: ignore[arg-type]


def _inline(data: Any) -> BinaryIO:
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
            return desk().storage.read(input_path(own_job(str(value["job"])).id))
    return io.BytesIO(data)


def _decode(what: str, text: Any, shape: Any = Any) -> Any:
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.ValidationError as error:
        raise InputError("invalid_request", f"{what} has the wrong form: {error}.") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refusal(400, "invalid_json", f"{what} is not valid JSON: {error}.") from None
