from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._progress import Report

__all__ = ["PhraseTable", "block_text"]

@final
class PhraseTable:
    def __new__(
        cls,
        words: Keys,
        connectors: int,
        delimiter: str,
        passes: Sequence[tuple[NDArray[np.uint32], NDArray[np.float64]]],
    ) -> Self: ...
    @property
    def pass_count(self) -> int: ...
    def words(self) -> Keys: ...
    def passes(self) -> list[tuple[NDArray[np.uint32], NDArray[np.float64]]]: ...
    def scores(self) -> list[tuple[str, float]]: ...
    def grown(
        self, corpus: Corpus, rule: tuple[bool, int, float], workers: int, report: Report | None
    ) -> PhraseTable | None: ...
    def join(self, number: int, corpus: Corpus, workers: int, report: Report | None) -> Corpus: ...
    def join_sentence(self, tokens: Sequence[str | int]) -> list[str | int]: ...

def block_text(corpus: Corpus, block: int) -> bytes: ...
