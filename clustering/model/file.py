"""A model as a file: an uncompressed zip of JSON and the raw arrays that the JSON points into.

Nothing is pickled. The zip's checksums show damage, and the schema refuses any other contents.
"""

import io
import math
import zipfile
from typing import Any

import numpy as np
import orjson

from clustering.errors import InputError
from clustering.model import schema
from clustering.model.members import require
from clustering.model.migrations import MIGRATIONS
from clustering.model.model import SpectralModel

MODEL_FORMAT = len(MIGRATIONS) + 1
# The file's name among a job's outputs.
MODEL = "model.zip"
TREE, ARRAY_BYTES = "model.json", "arrays.bin"
DTYPES = ("<f4", "<f8", "<i4", "<i8")


def encode_model(model: SpectralModel) -> bytes:
    arrays, content = io.BytesIO(), io.BytesIO()

    def pointer(array: np.ndarray) -> dict[str, Any]:
        offset = arrays.tell()
        arrays.write(array.tobytes())
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}

    tree = orjson.dumps({"format": MODEL_FORMAT, "model": schema.ROOT.write(model)}, pointer)
    with zipfile.ZipFile(content, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same fit gives the same bytes.
        archive.writestr(zipfile.ZipInfo(TREE), tree)
        archive.writestr(zipfile.ZipInfo(ARRAY_BYTES), arrays.getvalue())
    return content.getvalue()


def decode_model(content: bytes) -> SpectralModel:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            tree = orjson.loads(_unzipped(archive, TREE))
            version = tree.pop("format")
            require(type(version) is int and version > 0, "The format is not a count.")
            if version <= MODEL_FORMAT:
                tree = _with_arrays(tree, _unzipped(archive, ARRAY_BYTES))
                for migrate in MIGRATIONS[version - 1 :]:
                    tree = migrate(tree)
                require(tree.keys() == {"model"}, "Wrong members at the root.")
                return schema.ROOT.read(tree["model"], {})
    except MemoryError:
        raise
    except Exception as error:  # Damage can make zipfile and NumPy raise nearly anything.
        message = "The file is not a Fiedler model, or it is damaged."
        raise InputError("damaged_model", message) from error
    raise InputError(
        "newer_model",
        f"The model has format {version}, and this Fiedler reads up to {MODEL_FORMAT}. "
        "Upgrade Fiedler.",
    )


def _unzipped(archive: zipfile.ZipFile, name: str) -> bytes:
    stored = archive.getinfo(name).compress_type == zipfile.ZIP_STORED
    require(stored, "A compressed member could expand without bound.")
    return archive.read(name)


def _with_arrays(tree: Any, content: bytes) -> Any:
    """The tree with a view of `content` in place of each pointer."""
    spans = []

    def resolve(node: Any) -> Any:
        match node:
            case {"dtype": dtype, "shape": [*shape], "offset": offset, **rest} if not rest:
                require(dtype in DTYPES, "Unknown dtype.")
                plain = all(type(n) is int and 0 <= n <= len(content) for n in (offset, *shape))
                require(plain, "A size is out of range.")
                array = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
                spans.append((offset, offset + array.nbytes))
                return array
            case dict():
                return {key: resolve(item) for key, item in node.items()}
        return list(map(resolve, node)) if isinstance(node, list) else node

    tree = resolve(tree)
    # Otherwise a wrong offset would go unseen, and a small file could describe vast arrays.
    starts, ends = zip(*sorted(spans), strict=True)
    require((*starts, len(content)) == (0, *ends), "The arrays overlap, or leave bytes over.")
    return tree
