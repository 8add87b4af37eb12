"""The quality of each Doc2Vec variant over a grid of alpha and sample, which chose the defaults."""

import argparse
import itertools
from pathlib import Path
from typing import Any

import numpy as np

import w2vrs
from benchmarks.suites.doc2vec import classifier_error, read_reviews

VARIANTS: dict[str, dict[str, Any]] = {
    "mean": {},
    "sum": {"dm_mean": False},
    "concat": {"dm_concat": True},
    "dbow": {"dm": False},
    "dbow-words": {"dm": False, "dbow_words": True},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reviews", type=Path, help="labelled reviews, as for the doc2vec suite")
    parser.add_argument("texts", type=Path, nargs="*", help="running text, a paragraph a line")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--alphas", nargs="+", type=float, default=[0.025, 0.05, 0.1])
    parser.add_argument("--samples", nargs="+", type=float, default=[1e-3, 1e-4])


def next_paragraph_found(vectors: w2vrs.KeyedVectors) -> float:
    """How often, in percent, a paragraph's successor is among its ten nearest."""
    nearest, _ = vectors.neighbors()
    return 100 * float((nearest == np.arange(1, len(vectors) + 1)[:, None]).any(axis=1).mean())


def run(arguments: argparse.Namespace) -> None:
    reviews = [review for review in read_reviews(arguments.reviews) if review.split != "unsup"][
        :4000
    ]
    texts = {}
    for path in arguments.texts:
        with path.open(encoding="utf-8") as lines:
            paragraphs = (words for line in lines if len(words := line.split()) >= 30)
            texts[path.name] = list(itertools.islice(paragraphs, 5000))
    print("variant", "alpha", "sample", "sentiment error %", *texts, sep="\t")
    for variant, alpha, sample in itertools.product(
        arguments.variants, arguments.alphas, arguments.samples
    ):
        model = w2vrs.Doc2Vec(
            alpha=alpha, sample=sample, workers=arguments.workers, **VARIANTS[variant]
        )
        try:
            figures = [classifier_error(reviews, model.fit(r.words for r in reviews).dv.vectors)]
            figures += [next_paragraph_found(model.fit(text).dv) for text in texts.values()]
        except ValueError as diverged:
            print(variant, alpha, sample, diverged, sep="\t")
            continue
        print(
            variant, alpha, sample, *(f"{figure:.1f}" for figure in figures), sep="\t", flush=True
        )
