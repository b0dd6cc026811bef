"""The model file: safetensors, with one metadata entry that describes the model in JSON and holds a checksum."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from wenlei.arrays import Array, ensure
from wenlei.errors import ModelFileError
from wenlei.model.registry import PARTS, imported, name_of
from wenlei.model.trained import Trained

FORMAT_VERSION = 1

_KEY = "wenlei"
#: The checksum is the SHA-256 of the whole file with this in its place.
_BLANK = "0" * 64
#: The metadata comes first, so this many bytes tell whose file it is.
_START = 1 << 16


def _described(value: Any, arrays: dict[str, Array], path: str) -> Any:
    """`value` as JSON, with each array moved into `arrays` and replaced by its name."""
    if isinstance(value, np.ndarray):
        arrays[path] = np.ascontiguousarray(value)
        return path
    if isinstance(value, tuple):
        names = getattr(value, "_fields", range(len(value)))
        return [_described(item, arrays, f"{path}.{name}") for name, item in zip(names, value, strict=True)]
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: _described(getattr(value, field.name), arrays, f"{path}.{field.name}".lstrip("."))
            for field in dataclasses.fields(value)
        }
        kind = name_of(value, PARTS)
        return {"kind": kind, **fields} if kind else fields
    if isinstance(value, msgspec.Struct):
        return msgspec.to_builtins(value)
    return value.item() if isinstance(value, np.generic) else value


def _checksum(content: bytes, position: int) -> bytes:
    digest, view = hashlib.sha256(), memoryview(content)
    for piece in (view[:position], _BLANK.encode(), view[position + len(_BLANK) :]):
        digest.update(piece)
    return digest.hexdigest().encode()


def to_bytes(model: Trained) -> bytes:
    arrays: dict[str, Array] = {}
    header = {"checksum": _BLANK, "format": FORMAT_VERSION, "model": _described(model, arrays, "")}
    content = safetensors.numpy.save(arrays, {_KEY: json.dumps(header, separators=(",", ":"), allow_nan=False)})
    position = content.index(_BLANK.encode())
    view = memoryview(content)
    return b"".join([view[:position], _checksum(content, position), view[position + len(_BLANK) :]])


def _is_ours(content: bytes) -> bool:
    return f'"{_KEY}"'.encode() in content[:_START]


def _restored(description: Any, arrays: dict[str, Array]) -> Trained:
    def restore(expected: Any, value: Any) -> Any:
        if isinstance(value, str):
            array = np.require(arrays[value], requirements=("A", "W"))
            ensure(array.dtype.kind != "f" or np.isfinite(array).all(), "a number is not finite")
            return array
        return msgspec.convert(value, imported(PARTS[value["kind"]]), dec_hook=restore)

    return msgspec.convert(description, Trained, dec_hook=restore)


def from_bytes(content: bytes, name: str = "The model") -> Trained:
    """Load a model, checking everything that a kernel will rely on."""
    if not _is_ours(content):
        raise ModelFileError(f"{name} is not a wenlei model. Make one with: wenlei train DATA -o MODEL")
    try:
        size = int.from_bytes(content[:8], "little")
        ensure(size <= len(content) - 8, "it is cut short")
        header = json.loads(json.loads(content[8 : 8 + size])["__metadata__"][_KEY])
        if (version := header["format"]) <= FORMAT_VERSION:
            stated = header["checksum"].encode()
            ensure(stated == _checksum(content, content.index(stated)), "it is cut short or altered")
            ensure(version == FORMAT_VERSION, "its format version is not valid")
            model = _restored(header["model"], safetensors.numpy.load(content))
            model.check()
            return model
    except (ModelFileError, safetensors.SafetensorError, msgspec.ValidationError) as error:
        raise ModelFileError(f"{name} is damaged: {error}. Copy it again, or train it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ModelFileError(f"{name} is damaged: its description cannot be read. Copy it again.") from error
    raise ModelFileError(
        f"{name} was saved by a newer wenlei (format {version}; this one reads up to {FORMAT_VERSION}). Upgrade wenlei."
    )


def read(path: str | os.PathLike[str]) -> Trained:
    try:
        with Path(path).open("rb") as file:
            start = file.read(_START)
            content = start + file.read() if _is_ours(start) else start  # a foreign file may be huge
    except (OSError, ValueError) as error:
        raise ModelFileError(f"Cannot read the model {path}: {getattr(error, 'strerror', error)}.") from error
    return from_bytes(content, str(path))
