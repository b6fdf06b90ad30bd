"""A model file's outside: safetensors, with a version and a checksum in its metadata."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from textsift.arrays import Array
from textsift.errors import TextsiftError

FORMAT = 1

_KEY = "textsift"


def _checksum(content: Any, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def pack(content: dict[str, Any], arrays: Mapping[str, Array]) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    document = {"format": FORMAT, "sha256": _checksum(content, arrays), "content": content}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(document, separators=(",", ":"))})


def damaged(path: str, cause: object) -> TextsiftError:
    return TextsiftError(
        f"{path} is damaged, or is not a textsift model ({cause}). Copy or train it again."
    )


def unpack(path: str) -> tuple[Any, dict[str, Array]]:
    if not os.path.isfile(path):
        raise TextsiftError(f"There is no model file {path!r}. Make one with `textsift train`.")
    try:
        with safetensors.safe_open(path, framework="np") as file:
            document = json.loads((file.metadata() or {})[_KEY])
            if document["format"] > FORMAT:
                raise TextsiftError(
                    f"{path} was saved by a newer textsift, in format {document['format']}; this "
                    f"one reads up to format {FORMAT}. Upgrade textsift."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        intact = document["format"] == FORMAT and (
            document["sha256"] == _checksum(document["content"], arrays)
        )
    except OSError as error:
        raise TextsiftError(f"Cannot read {path}: {error}.") from None
    except (
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ):
        if not path.lower().endswith(".sift") and os.path.splitext(path)[1]:
            raise TextsiftError(
                f"{path} is not a textsift model, or is damaged. The model comes before the data."
            ) from None
        raise damaged(path, "its header does not fit its contents") from None
    if not intact:
        raise damaged(path, "its checksum is wrong")
    return document["content"], arrays
