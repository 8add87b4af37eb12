"""Word2Vec from a file in the four modes, beside gensim: time, peak memory and quality."""

import argparse
import itertools
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Run, compare, run_command, run_function

MODES: dict[str, dict[str, Any]] = {
    "sg-ns": {"sg": 1, "hs": 0, "negative": 5, "alpha": 0.025},
    "cbow-ns": {"sg": 0, "hs": 0, "negative": 5, "alpha": 0.05},
    "sg-hs": {"sg": 1, "hs": 1, "negative": 0, "alpha": 0.025},
    "cbow-hs": {"sg": 0, "hs": 1, "negative": 0, "alpha": 0.05},
}
SHAPES = ["one-line", "tenfold", "small"]


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a text file, a sentence a line")
    parser.add_argument(
        "--analogies", type=Path, help="an analogy set, such as questions-words.txt"
    )
    parser.add_argument("--pairs", type=Path, help="a word-pair set, such as SimLex-999")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=list(MODES))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument(
        "--shapes", nargs="*", choices=SHAPES, default=SHAPES, help="other forms of the corpus"
    )
    parser.add_argument("--no-peer", action="store_true", help="leave gensim out")
    parser.add_argument(
        "--beside",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "COMMAND"),
        help="another trainer, which writes word2vec's binary format; in COMMAND, {corpus}, "
        "{output}, {sg}, {hs}, {negative}, {alpha}, {seed} and {workers} are filled in",
    )


def train_w2vrs(corpus: str, output: str, **settings: Any) -> None:
    import w2vrs

    w2vrs.Word2Vec(**settings).fit(corpus).wv.save_word2vec_format(output, binary=True)


def train_gensim(corpus: str, output: str, **settings: Any) -> None:
    from gensim.models import Word2Vec

    Word2Vec(corpus_file=corpus, **settings).wv.save_word2vec_format(output, binary=True)


def _run_other(command: str, **settings: Any) -> Run:
    return run_command([word.format(**settings) for word in command.split()])


def judged(
    arguments: argparse.Namespace, trainer: Callable[..., Run], **settings: Any
) -> Callable[[int], Run]:
    """A program for `compare`: it trains with a seed, and then evaluates the saved vectors."""

    def program(seed: int) -> Run:
        import w2vrs

        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "vectors.bin")
            run = trainer(
                **{"corpus": arguments.corpus, "workers": arguments.workers, **settings},
                output=output,
                seed=seed,
            )
            wv = w2vrs.KeyedVectors.load_word2vec_format(output)
        run.figures["busy cores"] = run.cpu_seconds / run.seconds
        if arguments.analogies:
            run.figures["analogies %"] = (
                100
                * wv.evaluate_word_analogies(arguments.analogies, restrict_vocab=30_000).accuracy
            )
        if arguments.pairs:
            run.figures["Spearman"] = wv.evaluate_word_pairs(arguments.pairs).spearman
        return run

    return program


def repeated(corpus: Path, times: int, folder: str) -> Path:
    path, text = Path(folder, f"{times}-fold.txt"), corpus.read_bytes()
    with path.open("wb") as stream:
        stream.writelines([text] * times)
    return path


def run(arguments: argparse.Namespace) -> None:
    ours, gensim = partial(run_function, train_w2vrs), partial(run_function, train_gensim)
    trainers = {
        "w2vrs": ours,
        **{name: partial(_run_other, command) for name, command in arguments.beside},
    }
    if not arguments.no_peer:
        trainers["gensim"] = gensim
    for mode in arguments.modes:
        compare(
            mode,
            {name: judged(arguments, trainer, **MODES[mode]) for name, trainer in trainers.items()},
            arguments.rounds,
        )
    with tempfile.TemporaryDirectory() as folder:
        skip_gram = partial(judged, arguments, ours, **MODES["sg-ns"])
        if "one-line" in arguments.shapes:
            (line := Path(folder, "line.txt")).write_bytes(
                arguments.corpus.read_bytes().replace(b"\n", b" ")
            )
            compare(
                "sg-ns, by the text's shape",
                {"lines": skip_gram(), "one line": skip_gram(corpus=line)},
                arguments.rounds,
            )
        if "tenfold" in arguments.shapes:
            tenfold = skip_gram(
                corpus=repeated(arguments.corpus, 10, folder), min_count=50, epochs=1
            )
            compare("sg-ns, one epoch", {"once": skip_gram(epochs=1), "ten times": tenfold}, 1)
        if "small" in arguments.shapes:
            with arguments.corpus.open("rb") as lines:
                (small := Path(folder, "small.txt")).write_bytes(
                    b"".join(itertools.islice(lines, 1000))
                )
            job = {
                "corpus": small,
                "output": Path(folder, "small.bin"),
                "workers": arguments.workers,
                **MODES["sg-ns"],
            }
            compare(
                "sg-ns, 1,000 lines",
                {"w2vrs": lambda _: ours(**job), "gensim": lambda _: gensim(**job)},
                5,
            )
