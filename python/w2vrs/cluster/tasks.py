"""What runs on the workers. No task changes its arguments, so Dask may repeat or move any."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus, CorpusBuilder
from w2vrs._core.training import Source, Weights
from w2vrs._corpus import add_text, read_corpus
from w2vrs._progress import Report
from w2vrs._types import Counts, Floats, Rows
from w2vrs.cluster.ranges import FileRange
from w2vrs.embedding.text import Plan

# Dask cannot interrupt a running task, so tasks look here for their training's name.
_stopped: set[str] = set()


def stop(training: str) -> None:
    _stopped.add(training)


def _watch(training: str) -> Report:
    def check(newly_done: int, loss: float | None = None, /) -> None:
        if training in _stopped:
            raise InterruptedError("the training was stopped")

    return check


def _threads(wanted: int | None) -> int:
    from distributed import get_worker

    return int(get_worker().state.nthreads) if wanted in (None, -1) else _checks.workers(wanted)


class Shard:
    """A worker's part of the corpus, as ids."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus.without_empty_items()
        self._source: Source | None = None

    def source(self, words: Keys) -> Source:
        self._source = self._source or Source(self.corpus, words)
        return self._source

    def summary(self) -> tuple[tuple[Keys, Counts], int, int]:
        corpus = self.corpus
        return (corpus.keys(), corpus.counts()), corpus.item_count, corpus.id_count

    def has_pair(self, known: Keys) -> bool:
        return self.corpus.has_pair(known)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shard_of_ids, ([(self.corpus.keys(), self.corpus.ids())],)

    def __sizeof__(self) -> int:
        # Enough to make Dask loath to move it. The ids of a larger shard are on disk.
        return min(4 * self.corpus.id_count, 64 << 20)


def _shard_of_ids(parts: Iterable[tuple[Keys, NDArray[np.uint32]]]) -> Shard:
    builder = CorpusBuilder(1)
    for keys, ids in parts:
        builder.add_encoded(keys, ids)
    return Shard(builder.finish())


def read_ranges(
    training: str, ranges: Sequence[FileRange], encoding: str, errors: str, threads: int | None
) -> Shard:
    builder = CorpusBuilder(_threads(threads))
    for part in ranges:
        add_text(builder, part.text(encoding, errors), _watch(training))
    return Shard(builder.finish())


def read_partition(sentences: Iterable[Any], training: str) -> Shard:
    check = _watch(training)
    watched = (sentence for sentence in sentences if check(0) is None)  # type: ignore[func-returns-value]
    return Shard(read_corpus(watched, encoding="utf-8", errors="strict", workers=1, progress=False))


def join_shards(*shards: Shard) -> Shard:
    return _shard_of_ids((shard.corpus.keys(), shard.corpus.ids()) for shard in shards)


class Replica:
    """A worker's copy of the weights at the start of a round."""

    def __init__(self, plan: Plan, weights: Weights) -> None:
        self.plan, self.weights = plan, weights

    def matrices(self) -> list[Floats]:
        return self.weights.copy().take()

    def __reduce__(self) -> tuple[Any, ...]:
        return new_replica, (self.plan, self.matrices())

    def __sizeof__(self) -> int:
        settings = self.plan.settings
        return (
            4
            * len(self.plan.words)
            * settings.vector_size
            * (1 + settings.hs + bool(settings.negative))
        )


def as_is(value: Any) -> Any:
    return value


def new_replica(plan: Plan, matrices: list[Floats]) -> Replica:
    return Replica(plan, Weights(plan.model(), matrices))


def train_piece(
    training: str,
    shard: Shard,
    replica: Replica,
    epoch: int,
    piece: Any,
    mergers: int,
    threads: int | None,
) -> list[Any]:
    """The changes for each merger, and last the loss."""
    source, frozen = shard.source(replica.plan.words), replica.plan.frozen
    loss, changes = replica.weights.train_piece(
        source, frozen, epoch, _threads(threads), piece, mergers, _watch(training)
    )
    return [*changes, loss]


def merge(replica: Replica, span: tuple[float, float], threads: int | None, *changes: Rows) -> Rows:
    return replica.weights.merged(changes, span, _threads(threads))


def updated(replica: Replica, *merged: Rows) -> Replica:
    weights = replica.weights.copy()
    for rows in merged:
        weights.set_rows(rows)
    return Replica(replica.plan, weights)
