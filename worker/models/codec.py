"""A model as a file: an uncompressed zip of JSON and the raw arrays that the JSON points into.

Nothing is pickled, and a file can name only the classes in `worker.models.classes`. The zip's
checksums show damage.
"""

import dataclasses
import io
import math
import zipfile
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
import orjson

from clustering.errors import InputError
from clustering.model.model import SpectralModel
from worker.models.classes import CLASSES

# Raise this when a stored class changes in a way that an older Fiedler would misread.
MODEL_FORMAT = 1
# The file's name among a job's outputs.
MODEL = "model.zip"
TREE, ARRAYS = "model.json", "arrays.bin"

_FIELDS = {
    "masses": "sample_weight",
    "taming": "transform",
    "placer": "predictor",
    "teleport": "regularisation",
}
_STORED = {field: stored for stored, field in _FIELDS.items()}
_NAMES = {path: name for name, path in CLASSES.items()}


@dataclasses.dataclass(frozen=True)
class SavedModel:
    model: SpectralModel
    # The column that named the training rows, and that names new rows if they have it.
    id_column: str | None
    # Every column of the training input, in order, for new rows that come with no header.
    names: tuple[str, ...]

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters


def encode_model(model: SpectralModel, id_column: str | None, names: Sequence[str]) -> bytes:
    arrays, content = io.BytesIO(), io.BytesIO()
    saved = SavedModel(model, id_column, tuple(names))
    tree = {"format": MODEL_FORMAT, "saved": _pack(saved, arrays)}
    with zipfile.ZipFile(content, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same fit gives the same bytes.
        archive.writestr(zipfile.ZipInfo(TREE), orjson.dumps(tree))
        archive.writestr(zipfile.ZipInfo(ARRAYS), arrays.getvalue())
    return content.getvalue()


def decode_model(content: bytes) -> SavedModel:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            tree = orjson.loads(_member(archive, TREE))
            if tree["format"] <= MODEL_FORMAT:
                saved = _unpack(tree["saved"], _member(archive, ARRAYS))
                if not isinstance(saved, SavedModel):
                    raise TypeError("The root is not a model.")
                return saved
    except MemoryError:
        raise
    except Exception as error:  # Damage can make zipfile and NumPy raise nearly anything.
        raise InputError(
            "damaged_model", "The file is not a Fiedler model, or it is damaged."
        ) from error
    raise InputError(
        "newer_model",
        f"The model has format {tree['format']}, and this Fiedler reads up to {MODEL_FORMAT}. "
        "Upgrade Fiedler.",
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError("A compressed member could expand without bound.")
    return archive.read(name)


def _pack(value: Any, arrays: io.BytesIO) -> Any:
    """`value` as JSON. Its arrays are appended to `arrays`."""
    # NumPy's scalars stay such, since they promote float32 arrays where Python's do not.
    if isinstance(value, np.ndarray | np.number | np.bool_) and not value.dtype.hasobject:
        place = {"dtype": value.dtype.str, "shape": value.shape, "offset": arrays.tell()}
        arrays.write(value.tobytes())
        return place
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [_pack(item, arrays) for item in value]
    path = f"{type(value).__module__}.{type(value).__qualname__}"
    if path not in _NAMES:
        raise TypeError(f"A model cannot hold a {path}. List dataclasses in worker.models.classes.")
    members = {
        _STORED.get(f.name, f.name): _pack(getattr(value, f.name), arrays)
        for f in dataclasses.fields(value)
    }
    return {"class": _NAMES[path], "members": members}


def _unpack(node: Any, arrays: bytes) -> Any:
    match node:
        case list():
            return tuple(_unpack(item, arrays) for item in node)
        case {"dtype": dtype, "shape": shape, "offset": offset}:
            # A copy is aligned and writeable, as in the fit, so the same compiled kernels serve.
            flat = np.frombuffer(arrays, dtype, math.prod(shape), offset).copy()
            return flat.reshape(shape) if shape else flat[0]
        case {"float": text}:
            return float(text)
        case {"class": name, "members": members}:
            values = {
                _FIELDS.get(member, member): _unpack(item, arrays)
                for member, item in members.items()
            }
            return resolve_name(CLASSES[name])(**values)
        case dict():
            raise ValueError("Unknown node.")
    return node
