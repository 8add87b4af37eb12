from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, final

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._progress import Report
from w2vrs._types import Floats, Key

__all__ = [
    "Checksum",
    "Printer",
    "Reader",
    "answer_analogies",
    "cluster",
    "cosine",
    "most_similar",
    "neighbors",
    "unit",
]

type _Selection = int | NDArray[np.uint32]

@final
class Checksum:
    def __new__(cls) -> Self: ...
    def update(self, bytes: NDArray[np.uint8]) -> None: ...
    def hex(self) -> str: ...

@final
class Reader:
    def __new__(
        cls,
        binary: bool | None,
        limit: int,
        size: int | None,
        decode: Callable[[bytes], Key],
        decodes_all: bool,
        workers: int,
        block_bytes: int,
    ) -> Self: ...
    def feed(self, block: bytes) -> bool: ...
    def finish(self) -> tuple[Keys, Floats, int, int | None]: ...

@final
class Printer:
    def __new__(
        cls, keys: Keys, vectors: Floats, style: Literal["text", "binary", "tabs"]
    ) -> Self: ...
    def most_bytes(self, start: int, count: int) -> int: ...
    def print(self, start: int, count: int, buffer: NDArray[np.uint8]) -> int: ...

def cosine(one: Floats, other: Floats) -> float: ...
def unit(vectors: Floats) -> Floats: ...
def most_similar(
    keys: Keys,
    vectors: Floats,
    terms: Sequence[tuple[int, float]],
    given: Sequence[tuple[Floats, float]],
    is_cosmul: bool,
    candidates: _Selection,
    count: int | None,
) -> Any: ...
def neighbors(
    vectors: Floats,
    candidates: _Selection,
    queries: tuple[Floats, _Selection],
    own_rows: NDArray[np.uint32],
    count: int,
    workers: int,
    report: Report | None,
) -> tuple[NDArray[np.int64], Floats]: ...
def answer_analogies(
    vectors: Floats, questions: NDArray[np.uint32], count: int, workers: int, report: Report | None
) -> NDArray[np.int64]: ...
def cluster(
    vectors: Floats, k: int, seed: int, workers: int, report: Report | None
) -> NDArray[np.int64]: ...
