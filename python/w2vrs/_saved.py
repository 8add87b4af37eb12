"""Our own file (.w2v), which holds vectors and whole models, and `pickle` by way of it."""

import io
import json
import mmap as memory_map
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar, Self, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

import w2vrs
from w2vrs import _checks, _foreign, _safetensors
from w2vrs._core import Keys
from w2vrs._errors import FormatError
from w2vrs._reading import open_bytes
from w2vrs._types import FilePath
from w2vrs._writing import atomic_write

FORMAT_VERSION = 1
KINDS = ("KeyedVectors", "Word2Vec", "Doc2Vec", "NNLM", "Phrases")
_SIGNATURE = b'{"__metadata__":{"w2vrs_format":'


@dataclass
class State:
    """All that an object saves: values that JSON can hold, and arrays."""

    meta: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """The array, if it has this type and shape. `None` stands for any length."""
        array = self.arrays[name]
        lengths = zip(shape, array.shape, strict=True)
        fits = array.ndim == len(shape) and all(want in (None, got) for want, got in lengths)
        if array.dtype != dtype or not fits:
            raise ValueError(
                f"{name!r} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}"
            )
        return array

    def keys(self, name: str) -> Keys:
        """The keys that `key_arrays` stored."""
        text = self.array(f"{name}.text", np.uint8, None)
        return Keys.from_parts(text, self.array(f"{name}.ends", np.uint64, None))


def key_arrays(name: str, keys: Keys) -> dict[str, NDArray[Any]]:
    text, ends = keys.to_parts()
    return {f"{name}.text": text, f"{name}.ends": ends}


class Saved:
    """An object that `save` writes and `w2vrs.load` reads."""

    _kind: ClassVar[str]

    def _to_state(self) -> State:
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: State) -> Self:
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Writes a .w2v file for `w2vrs.load`. If that fails, the file that was there is whole."""
        write_state(path, self._kind, self._to_state())

    def __reduce__(self) -> tuple[Any, ...]:
        stream = io.BytesIO()
        _write(stream, self._kind, self._to_state())
        return _unpickle, (type(self), stream.getvalue())


def _unpickle(cls: type[Saved], data: bytes) -> Saved:
    _, state = _read(io.BytesIO(data), "the pickle", len(data), mmap=False)
    with as_damage("the pickle"):
        return cls._from_state(state)


def load(path: FilePath, mmap: bool = False) -> Any:
    """Reads whatever a `save` wrote.

    With `mmap=True` the matrices are read-only views of the file, which processes share.
    """
    kind, state = read_state(path, mmap)
    if kind not in KINDS:
        raise FormatError(f"{path} holds a {kind!r:.60}; load reads only {', '.join(KINDS)}")
    cls = getattr(w2vrs, kind)
    with as_damage(path):
        return cls._from_state(state)


def write_state(path: FilePath, kind: str, state: State) -> None:
    with atomic_write(path) as stream:
        _write(stream, kind, state)


def read_state(path: FilePath, mmap: bool = False) -> tuple[str, State]:
    mmap = _checks.flag("mmap", mmap)
    with open_bytes(path) as stream:
        size = plain_size(stream)
        if mmap and size is None:
            raise ValueError(f"{path} is compressed or a pipe, so it cannot be mapped; drop mmap=")
        return _read(stream, path, size, mmap)


def is_saved(head: bytes) -> bool:
    """Whether a file that starts with these bytes (64 are enough) is one of ours."""
    return head.startswith(_SIGNATURE, _safetensors.LENGTH_BYTES)


def plain_size(stream: BinaryIO) -> int | None:
    """The length of a stream from `open_bytes`, unless it is compressed or a pipe."""
    if not isinstance(getattr(stream, "raw", None), io.FileIO):
        return None
    status = os.fstat(stream.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _write(stream: BinaryIO, kind: str, state: State) -> None:
    strings = {"w2vrs_format": str(FORMAT_VERSION), "kind": kind, "meta": json.dumps(state.meta)}
    _safetensors.write(stream, strings, state.arrays)


def _read(stream: BinaryIO, path: FilePath, size: int | None, mmap: bool) -> tuple[str, State]:
    with as_damage(path):
        head = stream.read(_safetensors.LENGTH_BYTES + len(_SIGNATURE))
        other = None if is_saved(head) else head + stream.read(1024)
    if other is not None:
        what = _foreign.describe(other) or (
            "not a w2vrs file, or is damaged; for word2vec, GloVe and fastText vectors use "
            "KeyedVectors.load_word2vec_format"
        )
        raise FormatError(f"{path} is {what}")
    with as_damage(path):
        length = int.from_bytes(head[: _safetensors.LENGTH_BYTES], "little")
        if not len(_SIGNATURE) < length <= min(_safetensors.MAX_HEADER_BYTES, size or length):
            raise ValueError(f"its header cannot be {length} bytes long")
        header = json.loads(_SIGNATURE + stream.read(length - len(_SIGNATURE)))
        strings = header["__metadata__"]
        version = int(strings["w2vrs_format"])
    if version > FORMAT_VERSION:
        raise FormatError(
            f"{path} has format version {version}, and w2vrs {w2vrs.__version__} reads up to "
            f"{FORMAT_VERSION}; upgrade w2vrs"
        )
    with as_damage(path):
        slots, data_start = _safetensors.slots(header), _safetensors.LENGTH_BYTES + length
        end = data_start + (slots[-1].end if slots else 0)
        if size not in (None, end):
            raise ValueError(f"it has {size} bytes, not {end}")
        if mmap:
            mapping = memory_map.mmap(stream.fileno(), 0, access=memory_map.ACCESS_READ)
            arrays = {s.name: _safetensors.map_array(s, mapping, data_start) for s in slots}
        else:
            read_into = cast(io.BufferedIOBase, stream).readinto
            arrays = {slot.name: _safetensors.read_array(slot, read_into) for slot in slots}
            if stream.read(1):
                raise ValueError(f"it has more than {end} bytes")
        return strings["kind"], State(json.loads(strings["meta"]), arrays)


@contextmanager
def as_damage(path: FilePath) -> Iterator[None]:
    try:
        yield
    except Exception as cause:  # Decompressors and JSON have error types of their own.
        if isinstance(cause, MemoryError) or getattr(cause, "errno", None) is not None:
            raise
        reason = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
        raise FormatError(f"{path} is cut short or damaged ({reason}); get a whole copy") from cause
