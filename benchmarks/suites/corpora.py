"""Training from other kinds of corpus: token lists, gzip, random walks and Chinese text."""

import argparse
import gzip
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness import Run, compare, run_function, timed
from benchmarks.suites.phrases import Sentences

LIBRARIES = ("w2vrs", "gensim")
DEEPWALK = {"sg": True, "vector_size": 128, "window": 10, "min_count": 0, "epochs": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text", type=Path, help="a corpus, to time as a file, lists and gzip")
    parser.add_argument(
        "--graph",
        type=Path,
        nargs=2,
        metavar=("EDGES", "LABELS"),
        help="two nodes a line; and a node and its labels a line",
    )
    parser.add_argument(
        "--chinese",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="segmented text, then sets of word pairs",
    )


def train(library: str, corpus: Any, **settings: Any) -> tuple[Any, float]:
    """Either library's vectors, as our `KeyedVectors`, and the seconds that they took."""
    import w2vrs

    if library == "w2vrs":
        model = w2vrs.Word2Vec(progress=False, **settings)
        return timed(lambda: model.fit(corpus).wv)
    from gensim.models import Word2Vec

    source = "corpus_file" if isinstance(corpus, str) else "sentences"
    wv, seconds = timed(lambda: Word2Vec(**{source: corpus}, **settings).wv)
    return w2vrs.KeyedVectors(wv.index_to_key, wv.vectors), seconds


def from_text(path: str, as_lists: bool, **settings: Any) -> dict[str, float]:
    return {"seconds": train("w2vrs", list(Sentences(path)) if as_lists else path, **settings)[1]}


def deepwalk(library: str, edges: str, labels: str, **settings: Any) -> dict[str, float]:
    import numpy as np

    from examples.deepwalk import random_walks

    walks = random_walks(np.loadtxt(edges, np.int64), seed=settings["seed"])
    if library == "w2vrs":
        wv, seconds = train(library, walks, **DEEPWALK, **settings)
    else:
        # A file is gensim's fastest input. Writing it is not timed.
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(path := f"{folder}/walks.txt", walks, "%d")
            wv, seconds = train(library, path, **DEEPWALK, **settings)
    rows = list(Sentences(labels))
    vectors = wv[[int(row[0]) if library == "w2vrs" else row[0] for row in rows]]
    f1 = micro_f1(vectors, [row[1:] for row in rows], settings["seed"])
    return {"seconds": seconds, "micro-F1": f1}


def micro_f1(vectors: Any, labels: list[list[str]], seed: int) -> float:
    """Learns from half of the nodes, and predicts for each other one as many labels as it has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.model_selection import train_test_split
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer

    has_label = MultiLabelBinarizer().fit_transform(labels)
    seen, unseen, taught, truth = train_test_split(
        vectors, has_label, test_size=0.5, random_state=seed
    )
    classifier = OneVsRestClassifier(LogisticRegression(max_iter=1000)).fit(seen, taught)
    ranks = (-classifier.predict_proba(unseen)).argsort(axis=1).argsort(axis=1)
    return float(f1_score(truth, ranks < truth.sum(axis=1, keepdims=True), average="micro"))


def word_pairs(library: str, path: str, sets: list[str], **settings: Any) -> dict[str, float]:
    wv, seconds = train(library, path, epochs=20, **settings)
    return {"seconds": seconds} | {Path(s).stem: wv.evaluate_word_pairs(s).spearman for s in sets}


def run(options: argparse.Namespace) -> None:
    if not (options.text or options.graph or options.chinese):
        raise SystemExit("give --text, --graph or --chinese")

    def seeded(job: Callable[..., dict[str, float]], **keywords: Any) -> Callable[[int], Run]:
        return lambda seed: run_function(job, seed=seed, workers=options.workers, **keywords)

    if options.text:
        with tempfile.TemporaryDirectory() as folder:
            packed = f"{folder}/corpus.gz"
            with open(options.text, "rb") as plain, gzip.open(packed, "wb", 6) as stream:
                shutil.copyfileobj(plain, stream)
            # CBOW trains fastest, so reading weighs most there.
            programs = {
                "plain file": seeded(from_text, path=options.text, as_lists=False),
                "token lists": seeded(from_text, path=options.text, as_lists=True),
                "gzip": seeded(from_text, path=packed, as_lists=False),
            }
            compare("CBOW, by the kind of corpus", programs, options.rounds)
    if options.graph:
        edges, labels = options.graph
        programs = {n: seeded(deepwalk, library=n, edges=edges, labels=labels) for n in LIBRARIES}
        compare("DeepWalk", programs, options.rounds)
    if options.chinese:
        path, *sets = options.chinese
        for mode, sg, alpha in [("skip-gram", True, 0.025), ("CBOW", False, 0.05)]:
            given = {"path": path, "sets": sets, "sg": sg, "alpha": alpha}
            programs = {name: seeded(word_pairs, library=name, **given) for name in LIBRARIES}
            compare(f"Chinese, {mode}, 20 epochs: Spearman's correlation", programs, options.rounds)
