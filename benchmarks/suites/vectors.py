"""Loading, saving, querying and evaluating random vectors, beside gensim and faiss."""

import argparse
import os
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Run, compare, run_function, timed

PARTS = ("load", "save", "most_similar", "neighbors", "analogies")
Figures = dict[str, float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--queries", type=int, default=2000, help="for neighbors")
    parser.add_argument("--questions", type=Path, help="questions-words.txt, for analogies")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--folder", help="where to write the files (default: a temporary one)")


def _class_of(program: str) -> Any:
    if program == "gensim":
        from gensim.models import KeyedVectors

        return KeyedVectors
    import w2vrs

    return w2vrs.KeyedVectors


def _loaded(program: str, path: str, rows: int | None = None) -> Any:
    return _class_of(program).load_word2vec_format(path, binary=path.endswith(".bin"), limit=rows)


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def load(program: str, path: str) -> Figures:
    _class_of(program)
    before = _peak_bytes()
    wv, seconds = timed(lambda: _loaded(program, path))
    return {"seconds": seconds, "peak/matrix": (_peak_bytes() - before) / wv.vectors.nbytes}


def save(program: str, path: str, target: str) -> Figures:
    wv = _loaded("w2vrs" if program == "write+fsync" else program, path)
    job = partial(wv.save_word2vec_format, target, binary=target.endswith(".bin"))
    if program == "write+fsync":
        job = partial(
            _write_through, target, Path(path).with_suffix(Path(target).suffix).read_bytes()
        )
    seconds = timed(job)[1]
    os.unlink(target)
    return {"seconds": seconds}


def _write_through(path: str, content: bytes) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(content)
        os.fsync(file.fileno())


def most_similar(program: str, path: str, rows: int) -> Figures:
    """A bare product reads the matrix once and ranks nothing, so it shows the memory's limit."""
    wv = _loaded("gensim" if program == "gensim" else "w2vrs", path, rows)
    ask = (lambda key: wv.vectors @ wv[key]) if program == "bare product" else wv.most_similar
    seconds = statistics.median(timed(partial(ask, key))[1] for key in wv.index_to_key[:500])
    return {"seconds": seconds, "GB/s": wv.vectors.nbytes / seconds / 1e9}


def neighbors(program: str, path: str, count: int, workers: int) -> Figures:
    wv = _loaded("w2vrs", path)
    queries = np.random.default_rng(1).standard_normal((count, wv.vector_size), np.float32)
    if program == "faiss":
        import faiss

        faiss.omp_set_num_threads(workers)
        index = faiss.IndexFlatIP(wv.vector_size)
        index.add(wv.get_normed_vectors())
        (_, found), seconds = timed(lambda: index.search(queries, 10))
    else:
        (found, _), seconds = timed(lambda: wv.neighbors(queries, 10, workers=workers))
    exact = np.argsort(-(queries[:50] @ wv.get_normed_vectors().T))[:, :10]
    return {"seconds": seconds, "exact": np.mean(found[:50] == exact)}


def analogies(program: str, path: str, questions: str) -> Figures:
    wv = _loaded(program, path)
    scores, seconds = timed(lambda: wv.evaluate_word_analogies(questions))
    return {"seconds": seconds, "accuracy": scores[0] if program == "gensim" else scores.accuracy}


def _write_inputs(arguments: argparse.Namespace, stem: str) -> None:
    """The questions' words come first, and their pairs are alike, so some answers are right."""
    lines = (
        arguments.questions.read_text("utf-8").lower().splitlines() if arguments.questions else []
    )
    words = [word for line in lines if not line.startswith(":") for word in line.split()]
    keys = list(dict.fromkeys([*words, *(f"word{row}" for row in range(arguments.rows))]))
    shape = (arguments.rows, arguments.size)
    vectors = np.random.default_rng(0).standard_normal(shape, np.float32) / 10
    wv = _class_of("w2vrs")(keys[: arguments.rows], vectors)
    for pair in dict.fromkeys(zip(words[::2], words[1::2], strict=True)):
        if all(word in wv for word in pair):
            vectors[wv.get_index(pair[1])] += wv[pair[0]] / 2
    wv.save_word2vec_format(f"{stem}.txt")
    wv.save_word2vec_format(f"{stem}.bin", binary=True)


def run(arguments: argparse.Namespace) -> None:
    def race(job: Callable[..., Figures], title: str, *peers: str, **keywords: Any) -> None:
        def once(program: str, _round: int) -> Run:
            return run_function(job, program=program, **keywords)

        if job.__name__ in arguments.parts:
            programs = {name: partial(once, name) for name in ("w2vrs", *peers)}
            compare(title, programs, arguments.rounds)

    if hasattr(os, "sched_setaffinity"):  # Not every call takes a number of threads.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.workers])
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        _write_inputs(arguments, stem := f"{folder}/vectors")
        path, count = f"{stem}.bin", arguments.queries
        print(f"{arguments.rows} x {arguments.size} vectors. Only our saves wait for the disk.")
        for name, suffix in ("text", ".txt"), ("binary", ".bin"):
            race(load, f"load {name}", "gensim", path=stem + suffix)
            target = f"{folder}/saved{suffix}"
            race(save, f"save {name}", "gensim", "write+fsync", path=path, target=target)
        for rows in arguments.rows, arguments.rows // 20:
            title = f"one most_similar, {rows} rows"
            race(most_similar, title, "gensim", "bare product", path=path, rows=rows)
        title = f"neighbors, {count} queries"
        race(neighbors, title, "faiss", path=path, count=count, workers=arguments.workers)
        if arguments.questions:
            race(analogies, "analogies", "gensim", path=path, questions=arguments.questions)
