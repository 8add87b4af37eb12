"""Paragraph vectors beside gensim's: training, inference, sentiment error and memory."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Run, compare, run_function, timed

COMMON = {"vector_size": 100, "epochs": 10, "min_count": 2, "negative": 5}
JOBS: dict[str, dict[str, Any]] = {
    "dbow": {"dm": 0, "alpha": 0.025, "sample": 0},
    "dm": {"dm": 1, "dm_mean": 1, "window": 10, "alpha": 0.05, "sample": 1e-4},
}
BEST = {"dm": 0, "alpha": 0.025, "sample": 1e-3, "epochs": 20, "negative": 10, "vector_size": 200}
# gensim's loop is timed on this many reviews, and scaled to all.
PEER_INFERS = 3000


class Review(NamedTuple):
    split: str
    label: str
    words: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reviews", type=Path, help="lines of: train, test or unsup; tab; label; tab; text"
    )
    parts = [*JOBS, "best", "memory"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--no-peer", action="store_true", help="leave gensim out")


def read_reviews(path: Path | str) -> list[Review]:
    with open(path, encoding="utf-8") as lines:
        rows = (line.split("\t") for line in lines)
        return [
            Review(split, label, [*map(sys.intern, text.split())]) for split, label, text in rows
        ]


def classifier_error(reviews: list[Review], vectors: NDArray[np.float32]) -> float:
    """The test error, in percent, of a logistic regression on the train reviews' vectors."""
    from sklearn.linear_model import LogisticRegression

    splits, labels = (np.array([review[field] for review in reviews]) for field in (0, 1))
    train, test = splits == "train", splits == "test"
    classifier = LogisticRegression(max_iter=1000).fit(vectors[train], labels[train])
    return 100 * (1 - float(classifier.score(vectors[test], labels[test])))


def train_and_infer(library: str, path: str, settings: dict[str, Any]) -> dict[str, float]:
    reviews = read_reviews(path)
    documents = [review.words for review in reviews]
    test = [number for number, review in enumerate(reviews) if review.split == "test"]
    unseen = [documents[number] for number in test]
    if library == "gensim":
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument

        tagged = [TaggedDocument(words, [number]) for number, words in enumerate(documents)]
        peer, seconds = timed(lambda: Doc2Vec(tagged, **settings))
        some = unseen[:PEER_INFERS]
        inferring = (
            timed(lambda: [peer.infer_vector(words) for words in some])[1] * len(unseen) / len(some)
        )
        return {
            "seconds": seconds,
            "error %": classifier_error(reviews, peer.dv.vectors),
            "inference s": inferring,
        }
    import w2vrs

    model, seconds = timed(lambda: w2vrs.Doc2Vec(**settings).fit(documents))
    vectors = model.dv.vectors.copy()
    figures = {"seconds": seconds, "error %": classifier_error(reviews, vectors)}
    vectors[test], figures["inference s"] = timed(lambda: model.transform(unseen))
    return {**figures, "error % if inferred": classifier_error(reviews, vectors)}


def train_short_documents(path: str, workers: int) -> dict[str, float]:
    import w2vrs

    model = w2vrs.Doc2Vec(epochs=1, workers=workers).fit(path)
    matrices = model.dv.vectors, model.wv.vectors, model.theta_neg
    return {"matrices MB": sum(matrix.nbytes for matrix in matrices if matrix is not None) / 1e6}


def run(arguments: argparse.Namespace) -> None:
    def program(library: str, settings: dict[str, Any], seed: int) -> Run:
        settings = {**COMMON, **settings, "seed": seed, "workers": arguments.workers}
        return run_function(
            train_and_infer, library=library, path=arguments.reviews, settings=settings
        )

    libraries = ["w2vrs"] if arguments.no_peer else ["w2vrs", "gensim"]
    for name in (name for name in JOBS if name in arguments.parts):
        compare(
            f"{JOBS[name]}",
            {each: partial(program, each, JOBS[name]) for each in libraries},
            arguments.rounds,
        )
    if "best" in arguments.parts:
        compare(f"{BEST}", {"w2vrs": partial(program, "w2vrs", BEST)}, arguments.rounds)
    if "memory" in arguments.parts:
        with tempfile.NamedTemporaryFile("w") as short:
            np.savetxt(
                short.name, np.random.default_rng(0).zipf(1.2, (1_000_000, 20)) % 50_000, "w%d"
            )
            job = partial(
                run_function, train_short_documents, path=short.name, workers=arguments.workers
            )
            compare("a million documents of 20 words", {"w2vrs": lambda _: job()}, 1)
