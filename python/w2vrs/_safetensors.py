"""Named arrays and strings in the safetensors layout, with checksums. See docs/formats.md."""

import json
import math
import mmap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from w2vrs._core.vectors import Checksum

type Array = NDArray[Any]

LENGTH_BYTES = 8
MAX_HEADER_BYTES = 100_000_000
_ALIGNMENT = 64
_PIECE_BYTES = 1 << 20  # Stays in the cache between its read and its checksum.
_DTYPES = {"F32": "<f4", "F64": "<f8", "U8": "u1", "U32": "<u4", "U64": "<u8", "I64": "<i8"}
_DTYPE_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}


@dataclass
class Slot:
    """Where the header says an array is."""

    name: str
    dtype: np.dtype[Any]
    shape: list[int]
    start: int
    end: int
    checksum: str


def write(stream: BinaryIO, strings: Mapping[str, str], arrays: Mapping[str, Array]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    # The layout allows no gaps, so only this order keeps every array aligned.
    names = sorted(arrays, key=lambda name: -math.gcd(arrays[name].nbytes, _ALIGNMENT))
    checksums = {f"xxh3:{name}": _checksum(arrays[name]) for name in names}
    header: dict[str, Any] = {"__metadata__": {**strings, **checksums}}
    start = 0
    for name in names:
        array = arrays[name]
        offsets = [start, start := start + array.nbytes]
        dtype = _DTYPE_NAMES[array.dtype]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
    header["__metadata__"]["xxh3"] = _header_checksum(header)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(LENGTH_BYTES + len(text)) % _ALIGNMENT)
    if len(text) > MAX_HEADER_BYTES:
        raise ValueError(f"the settings take over {MAX_HEADER_BYTES} bytes; make them smaller")
    stream.write(len(text).to_bytes(LENGTH_BYTES, "little") + text)
    for name in names:
        for piece in _pieces(arrays[name]):
            stream.write(piece.data)


def slots(header: dict[str, Any]) -> list[Slot]:
    """The arrays of a parsed header, in the file's order."""
    strings = header["__metadata__"]
    if strings.pop("xxh3") != _header_checksum(header):
        raise ValueError("its header fails its checksum")
    found: list[Slot] = []
    entries = ((name, entry) for name, entry in header.items() if name != "__metadata__")
    for name, entry in sorted(entries, key=lambda item: item[1]["data_offsets"]):
        dtype, (start, end) = np.dtype(_DTYPES[entry["dtype"]]), entry["data_offsets"]
        size = math.prod(int(length) for length in entry["shape"]) * dtype.itemsize
        if start != (found[-1].end if found else 0) or end - start != size or size < 0:
            raise ValueError(f"the offsets of {name!r} do not fit its shape")
        found.append(Slot(name, dtype, entry["shape"], start, end, strings[f"xxh3:{name}"]))
    return found


def read_array(slot: Slot, read_into: Callable[[memoryview], int]) -> Array:
    array = np.empty(slot.shape, slot.dtype)
    checksum = Checksum()
    for piece in _pieces(array):
        if read_into(piece.data) < len(piece):
            raise ValueError(f"it ends inside {slot.name!r}")
        checksum.update(piece)
    _verify(slot, checksum.hex())
    return array


def map_array(slot: Slot, mapping: mmap.mmap, data_start: int) -> Array:
    """A read-only view. Float matrices go unchecked, since that would read all their pages."""
    values = np.frombuffer(mapping, slot.dtype, math.prod(slot.shape), data_start + slot.start)
    if slot.dtype.kind != "f" or len(slot.shape) < 2:
        _verify(slot, _checksum(values))
    return values.reshape(slot.shape)


def _verify(slot: Slot, checksum: str) -> None:
    if checksum != slot.checksum:
        raise ValueError(f"{slot.name!r} fails its checksum")


def _pieces(array: Array) -> Iterator[NDArray[np.uint8]]:
    data = array.reshape(-1).view(np.uint8)
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))


def _checksum(array: Array) -> str:
    checksum = Checksum()
    for piece in _pieces(array):
        checksum.update(piece)
    return checksum.hex()


def _header_checksum(header: dict[str, Any]) -> str:
    text = json.dumps(header, sort_keys=True, separators=(",", ":"))
    return _checksum(np.frombuffer(text.encode(), np.uint8))
