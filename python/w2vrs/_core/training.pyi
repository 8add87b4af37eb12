from collections.abc import Iterable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._progress import Report
from w2vrs._types import Counts, Floats, Rows
from w2vrs.embedding.settings import Settings

__all__ = [
    "Model",
    "Source",
    "Tags",
    "TagsBuilder",
    "Tree",
    "Weights",
    "grow_vocabulary",
    "log_probabilities",
    "mean_vectors",
    "pool_counts",
]

type _Span = tuple[float, float]
type _Piece = tuple[int, int, int]

@final
class Tree:
    def __new__(cls, children: NDArray[np.uint32]) -> Self: ...
    @staticmethod
    def grown(old: Tree | None, counts: Counts) -> Tree: ...
    def children(self) -> NDArray[np.uint32]: ...
    def __getnewargs__(self) -> tuple[NDArray[np.uint32]]: ...
    def code_and_path(self, word: int) -> tuple[list[int], list[int]]: ...
    def log_probabilities(self, dots: Floats) -> NDArray[np.float64]: ...

@final
class Model:
    def __new__(
        cls,
        settings: Settings,
        tree: Tree | None,
        counts: Counts,
        corpus_counts: Counts,
        document_counts: Counts,
        sentences: int,
    ) -> Self: ...
    def plan_rounds(
        self, shard_ids: Sequence[int], epoch: int
    ) -> list[tuple[_Span, list[_Piece]]]: ...

@final
class Tags:
    def __len__(self) -> int: ...
    def fingerprint(self) -> str: ...

@final
class TagsBuilder:
    def __new__(cls, earlier: Keys) -> Self: ...
    def add(self, tags: Iterable[Any]) -> None: ...
    def add_numbered(self, start: int, end: int) -> None: ...
    def finish(self) -> tuple[Keys, Tags]: ...

@final
class Source:
    def __new__(cls, corpus: Corpus, words: Keys, tags: Tags | None = None) -> Self: ...
    def document_counts(self, tag_rows: int) -> Counts: ...

@final
class Weights:
    def __new__(cls, model: Model, earlier: Sequence[Floats]) -> Self: ...
    def copy(self) -> Weights: ...
    def take(self) -> list[Floats]: ...
    def set_rows(self, rows: Rows) -> None: ...
    def train_epoch(
        self,
        source: Source,
        frozen: NDArray[np.bool_],
        epoch: int,
        workers: int,
        shards: int | None,
        interleaved: bool,
        report: Report | None,
    ) -> float | None: ...
    def train_piece(
        self,
        source: Source,
        frozen: NDArray[np.bool_],
        epoch: int,
        workers: int,
        piece: tuple[_Span, _Piece],
        mergers: int,
        report: Report | None,
    ) -> tuple[tuple[float, int], list[Rows]]: ...
    def merged(self, changes: Sequence[Rows], span: _Span, workers: int) -> Rows: ...
    def mean_loss(self, sum: float, terms: int) -> float | None: ...
    def infer(
        self, source: Source, schedule: Settings, workers: int, report: Report | None
    ) -> Floats: ...

def grow_vocabulary(
    known: tuple[Keys, Counts],
    waiting: Counts,
    seen: tuple[Keys, Counts],
    min_count: int,
    max_words: int | None,
) -> tuple[Keys, Counts, Counts]: ...
def pool_counts(parts: Sequence[tuple[Keys, Counts]]) -> tuple[Keys, Counts]: ...
def mean_vectors(
    corpus: Corpus, words: tuple[Keys, Floats], workers: int, report: Report | None
) -> Floats: ...
def log_probabilities(
    corpus: Corpus,
    words: tuple[Keys, Floats],
    tree: Tree,
    theta: Floats,
    settings: Settings,
    workers: int,
    report: Report | None,
) -> NDArray[np.float64]: ...
