"""Finding and joining phrases, beside gensim."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Run, compare, run_function, timed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="UTF-8 text, a sentence a line")


class Sentences:
    """A file as token lists, read again for each pass, so that it takes no memory."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __iter__(self) -> Iterator[list[str]]:
        with open(self.path, encoding="utf-8") as lines:
            yield from map(str.split, lines)


def ours(path: str, from_lists: bool, workers: int) -> dict[str, float]:
    from w2vrs import Phrases

    corpus = list(Sentences(path)) if from_lists else path
    model = Phrases(workers=workers, progress=False)
    joined, seconds = timed(lambda: model.fit(corpus).transform(corpus))
    return {"seconds": seconds, "phrases": len(model.scores), "tokens": joined.ids.token_count}


def gensim(path: str, from_lists: bool) -> dict[str, float]:
    from gensim.models import Phrases

    corpus = list(Sentences(path)) if from_lists else Sentences(path)
    frozen, fitting = timed(lambda: Phrases(corpus).freeze())
    tokens, joining = timed(lambda: sum(len(frozen[sentence]) for sentence in corpus))
    return {"seconds": fitting + joining, "phrases": len(frozen.phrasegrams), "tokens": tokens}


def run(options: argparse.Namespace) -> None:
    for source, from_lists in {"the file": False, "token lists": True}.items():
        given = {"path": options.corpus, "from_lists": from_lists}
        programs = {
            "w2vrs": unseeded(ours, **given, workers=options.workers),
            "gensim": unseeded(gensim, **given),
        }
        compare(f"Phrases: fit, then transform, from {source}", programs, options.rounds)


def unseeded(job: Callable[..., dict[str, float]], **keywords: object) -> Callable[[int], Run]:
    return lambda _: run_function(job, **keywords)
