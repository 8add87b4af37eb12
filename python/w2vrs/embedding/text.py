"""A corpus that has been read, wherever it lies, as a fitting sees it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._core.training import Model, Source, Tags, Tree, Weights
from w2vrs._progress import Report
from w2vrs._types import Counts
from w2vrs.embedding.settings import Settings

# It is fixed, since the result depends on it.
DETERMINISTIC_SHARDS = 8


@dataclass(frozen=True)
class Plan:
    """All that training takes beside the text and the weights. It can be pickled."""

    settings: Settings
    words: Keys
    tree: Tree | None
    counts: Counts
    corpus_counts: Counts
    document_counts: Counts
    sentences: int
    # For each word, whether it is held still; empty if none is.
    frozen: NDArray[np.bool_]

    def model(self) -> Model:
        counts = self.counts, self.corpus_counts, self.document_counts
        return Model(self.settings, self.tree, *counts, self.sentences)


class EpochTrainer(Protocol):
    def __call__(self, weights: Weights, epoch: int, report: Report | None, /) -> float | None:
        """Trains an epoch, from 0, and gives its loss if it had pairs. It reports ids."""


class Text(Protocol):
    words: tuple[Keys, Counts]
    tags: Keys
    item_count: int
    id_count: int

    def has_pair(self, known: Keys) -> bool: ...

    def fingerprint(self) -> str: ...

    def document_counts(self, known: Keys) -> Counts: ...

    def trainer(self, plan: Plan, model: Model) -> EpochTrainer: ...


class LocalText:
    """A corpus in this process."""

    # Tests set this, to learn on few cores what many would.
    interleaved = False

    def __init__(self, corpus: Corpus, workers: int, tags: tuple[Keys, Tags] | None = None) -> None:
        self._corpus, self._workers = corpus, workers
        self.tags = tags[0] if tags else Keys(())
        self._tag_rows = tags[1] if tags else None
        self.words = corpus.keys(), corpus.counts()
        self.item_count, self.id_count = corpus.item_count, corpus.id_count

    def has_pair(self, known: Keys) -> bool:
        return self._corpus.has_pair(known)

    def fingerprint(self) -> str:
        return self._corpus.fingerprint() + (self._tag_rows.fingerprint() if self._tag_rows else "")

    def document_counts(self, known: Keys) -> Counts:
        return Source(self._corpus, known, self._tag_rows).document_counts(len(self.tags))

    def trainer(self, plan: Plan, model: Model) -> EpochTrainer:
        source = Source(self._corpus, plan.words, self._tag_rows)
        how = self._workers, DETERMINISTIC_SHARDS if plan.settings.deterministic else None
        return lambda weights, epoch, report: weights.train_epoch(
            source, plan.frozen, epoch, *how, self.interleaved, report
        )
