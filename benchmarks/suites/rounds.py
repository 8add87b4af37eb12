"""Training in rounds: many workers, `deterministic=True` and Dask, beside ordinary training."""

import argparse
import tempfile
from functools import partial
from typing import Any

from benchmarks.harness import compare, run_function, timed
from benchmarks.suites.train import MODES, add_job_arguments, judged, repeated, train_w2vrs

PARTS = ["interleaved", "shards", "dask"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shards", nargs="+", type=int, default=[2, 8, 32])


def train_interleaved(**settings: Any) -> None:
    from w2vrs.embedding.text import LocalText

    LocalText.interleaved = True
    train_w2vrs(**settings)


def train_in_shards(shards: int, **settings: Any) -> None:
    from w2vrs.embedding import text

    text.DETERMINISTIC_SHARDS = shards
    train_w2vrs(deterministic=True, **settings)


def train_on_dask(corpus: str, output: str, workers: int, **settings: Any) -> dict[str, float]:
    """Starting the cluster is not timed."""
    from distributed import Client, LocalCluster

    import w2vrs

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=workers, memory_limit=0, **local) as cluster,
        Client(cluster) as client,
    ):
        model, seconds = timed(lambda: w2vrs.Word2Vec(**settings).fit(corpus, client=client))
        sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    model.wv.save_word2vec_format(output, binary=True)
    return {"seconds": seconds, "MB sent a worker": sum(sent.values()) / workers / 1e6}


def run(arguments: argparse.Namespace) -> None:
    for mode in arguments.modes:

        def program(job: Any, mode: str = mode, **settings: Any) -> Any:
            return judged(arguments, partial(run_function, job), **MODES[mode], **settings)

        programs = {"ordinary": program(train_w2vrs)}
        if "interleaved" in arguments.parts:
            programs["64 workers, interleaved"] = program(train_interleaved, workers=64)
        if "shards" in arguments.parts:
            programs |= {
                f"deterministic, {n} shards": program(train_in_shards, shards=n)
                for n in arguments.shards
            }
        if len(programs) > 1:
            compare(mode, programs, arguments.rounds)
        if "dask" in arguments.parts:
            with tempfile.TemporaryDirectory() as folder:
                larger = partial(
                    program, corpus=repeated(arguments.corpus, 4, folder), min_count=20
                )
                programs = {
                    "Dask": larger(train_on_dask),
                    "one thread": larger(train_w2vrs, workers=1),
                }
                compare(f"{mode}, the text four times", programs, arguments.rounds)
