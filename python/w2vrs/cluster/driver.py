"""The client's side: it lays out the tasks, and holds the model between epochs."""

import hashlib
import operator
import os
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn
from weakref import WeakSet

import numpy as np
from dask import delayed
from dask.bag import Bag
from distributed import Client, Future

from w2vrs._core import Keys
from w2vrs._core.training import Model, Weights, pool_counts
from w2vrs._progress import Report
from w2vrs._reading import check_codec
from w2vrs._types import Counts
from w2vrs.cluster import ranges, tasks
from w2vrs.embedding.learned import no_counts
from w2vrs.embedding.text import DETERMINISTIC_SHARDS, EpochTrainer, Plan


@contextmanager
def cluster_text(
    client: Client,
    corpus: Any,
    encoding: str,
    errors: str,
    threads: int | None,
    deterministic: bool,
) -> Iterator[ClusterText]:
    """The corpus, read by the workers. Afterwards nothing of the training is left on them."""
    if not isinstance(client, Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r:.60}")
    check_codec(encoding, errors)
    if not isinstance(corpus, Bag):
        corpus = _paths(corpus)
    client.wait_for_workers(1)
    shards = DETERMINISTIC_SHARDS if deterministic else len(client.nthreads())
    cluster = Cluster(client, shards, 1 if deterministic else threads)
    try:
        yield ClusterText(cluster, corpus, encoding, errors)
    except BaseException:
        client.run(tasks.stop, cluster.training, on_error="ignore")
        raise
    finally:
        cluster.release()


def _paths(corpus: Any) -> list[str]:
    if isinstance(corpus, str | os.PathLike):
        corpus = [corpus]
    elif isinstance(corpus, Iterable):
        corpus = [path if isinstance(path, os.PathLike) else _refuse(path) for path in corpus]
    else:
        _refuse(corpus)
    return [os.path.abspath(path) for path in corpus]


def _refuse(found: object) -> NoReturn:
    raise TypeError(
        f"with client=, the corpus is a path, Paths or a Dask bag, which the workers read; found "
        f"{found!r:.60}. For sentences in memory, pass dask.bag.from_sequence(sentences)"
    )


class Cluster:
    """Submits a training's tasks, each to the worker that is its shard's home."""

    def __init__(self, client: Client, shards: int, threads: int | None) -> None:
        self.client, self.threads = client, threads
        self.training = uuid.uuid4().hex
        self.shards = range(shards)
        self._homes = [""] * shards
        self._futures: WeakSet[Future] = WeakSet()
        self.settle()

    def settle(self) -> None:
        """Finds a home for each shard that has none, or whose worker has gone."""
        alive = sorted(self.client.nthreads())
        for shard in self.shards:
            if alive and self._homes[shard] not in alive:
                self._homes[shard] = min(alive, key=self._homes.count)

    def submit(self, shard: int, task: Callable[..., Any], *arguments: Any) -> Future:
        home = {"workers": [self._homes[shard]], "allow_other_workers": True}
        return self.own(self.client.submit(task, *arguments, pure=False, **home))

    def share(self, value: object) -> Future:
        """Unlike scattered data, a task's arguments stay with the scheduler if a worker dies."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(0, tasks.as_is, value)

    def own(self, future: Future) -> Future:
        self._futures.add(future)
        return future

    def release(self) -> None:
        """Ends the tasks and frees their results, which a traceback would keep alive."""
        for future in list(self._futures):
            future.release()


class ClusterText:
    def __init__(
        self, cluster: Cluster, corpus: Bag | list[str], encoding: str, errors: str
    ) -> None:
        self._cluster = cluster
        self._shards = (
            self._read_bag(corpus)
            if isinstance(corpus, Bag)
            else self._read_files(corpus, encoding, errors)
        )
        words, items, self._shard_ids = zip(*self._on_each_shard(tasks.Shard.summary), strict=True)
        self.words, self.tags = pool_counts(words), Keys(())
        self.item_count: int = sum(items)
        self.id_count: int = sum(self._shard_ids)

    def _read_files(self, paths: list[str], encoding: str, errors: str) -> list[Future]:
        cluster = self._cluster
        divided = cluster.submit(0, ranges.divide, paths, len(cluster.shards), encoding).result()
        return [
            cluster.submit(
                shard, tasks.read_ranges, cluster.training, parts, encoding, errors, cluster.threads
            )
            for shard, parts in enumerate(divided)
        ]

    def _read_bag(self, bag: Bag) -> list[Future]:
        cluster, count = self._cluster, len(self._cluster.shards)
        if bag.npartitions < count:
            bag = bag.repartition(npartitions=count)
        reads = [delayed(tasks.read_partition)(part, cluster.training) for part in bag.to_delayed()]
        parts = [cluster.own(future) for future in cluster.client.compute(reads)]
        ends = [shard * len(parts) // count for shard in range(count + 1)]
        return [
            cluster.submit(shard, tasks.join_shards, *parts[ends[shard] : ends[shard + 1]])
            for shard in cluster.shards
        ]

    def _on_each_shard(self, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        futures = [
            self._cluster.submit(number, task, shard, *arguments)
            for number, shard in enumerate(self._shards)
        ]
        return list(self._cluster.client.gather(futures))

    def has_pair(self, known: Keys) -> bool:
        return any(self._on_each_shard(tasks.Shard.has_pair, self._cluster.share(known)))

    def fingerprint(self) -> str:
        """Of the words and their counts, so that a cluster of another size can resume."""
        keys, counts = self.words
        return hashlib.sha256(
            b"".join(part.tobytes() for part in (*keys.to_parts(), counts))
        ).hexdigest()

    def document_counts(self, known: Keys) -> Counts:
        return no_counts()

    def trainer(self, plan: Plan, model: Model) -> EpochTrainer:
        return partial(self._train_epoch, self._cluster.share(plan), model)

    def _train_epoch(
        self, plan: Future, model: Model, weights: Weights, epoch: int, report: Report | None
    ) -> float | None:
        """Starts from the client's weights, so a lost worker costs at most this epoch so far."""
        cluster = self._cluster
        cluster.settle()
        start = cluster.share(weights.copy().take())
        replicas = [
            cluster.submit(shard, tasks.new_replica, plan, start) for shard in cluster.shards
        ]
        del start
        total, terms = 0.0, 0
        for span, pieces in model.plan_rounds(self._shard_ids, epoch):
            losses, replicas = self._submit_round(replicas, epoch, span, pieces)
            for piece_total, piece_terms in cluster.client.gather(losses):
                total, terms = total + piece_total, terms + piece_terms
            loss = weights.mean_loss(total, terms)
            if report:
                report(round((span[1] - span[0]) * self.id_count), loss)
        matrices = cluster.submit(0, tasks.Replica.matrices, replicas[0]).result()
        weights.set_rows(
            [(np.arange(len(rows), dtype=np.uint32), rows.ravel()) for rows in matrices]
        )
        return weights.mean_loss(total, terms)

    def _submit_round(
        self,
        replicas: list[Future],
        epoch: int,
        span: tuple[float, float],
        pieces: list[tuple[int, int, int]],
    ) -> tuple[list[Future], list[Future]]:
        """The pieces' losses, and the replicas after the round."""
        cluster, submit = self._cluster, self._cluster.submit
        mergers = len(cluster.shards)
        trained = {
            piece[0]: submit(
                piece[0],
                tasks.train_piece,
                cluster.training,
                self._shards[piece[0]],
                replicas[piece[0]],
                epoch,
                (span, piece),
                mergers,
                cluster.threads,
            )
            for piece in pieces
        }

        def entry(index: int) -> list[Future]:
            return [
                submit(shard, operator.getitem, result, index) for shard, result in trained.items()
            ]

        losses = entry(mergers)
        merged = [
            submit(shard, tasks.merge, replicas[shard], span, cluster.threads, *entry(shard))
            for shard in cluster.shards
        ]
        return losses, [
            submit(shard, tasks.updated, replicas[shard], *merged) for shard in cluster.shards
        ]
