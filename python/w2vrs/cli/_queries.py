"""`similar` and `analogy`: one query from the arguments, or one for each line of input."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from w2vrs._types import Key
from w2vrs.cli import _files
from w2vrs.cli._parser import Parser
from w2vrs.cli._terminal import complain, shown

# From a query's words to its positive and its negative ones.
type Signs = Callable[[list[str]], tuple[list[str], list[str]]]


def run_similar(parser: Parser, arguments: Sequence[str]) -> int:
    parser.usage = "w2vrs similar FILE [WORD...] [options]"
    _add_options(parser, "WORD", "several words make one query, their mean")
    parser.add_argument(
        "--negative", nargs="+", default=[], metavar="WORD", help="words to be far from"
    )
    options = parser.read(arguments)
    return _answer(options, "words> ", lambda words: (words, options.negative))


def run_analogy(parser: Parser, arguments: Sequence[str]) -> int:
    parser.usage = "w2vrs analogy FILE [A B C] [options]"
    _add_options(parser, "A B C", "such as: man king woman")
    options = parser.read(arguments)
    if options.words:
        _analogy(options.words)
    return _answer(options, "A B C> ", _analogy)


def _analogy(words: list[str]) -> tuple[list[str], list[str]]:
    if len(words) != 3:
        raise ValueError(f"an analogy takes three words, as in: man king woman; not {len(words)}")
    return words[1:], words[:1]


def _add_options(parser: Parser, metavar: str, about_words: str) -> None:
    parser.epilog = "With no words, each line of standard input is a query; Ctrl-D ends them."
    _files.add_vector_input(parser)
    parser.add_argument("words", nargs="*", default=[], metavar=metavar, help=about_words)
    parser.add_argument(
        "-n", "--topn", type=int, default=10, metavar="N", help="answers (default: 10)"
    )
    parser.add_argument(
        "--restrict-vocab", type=int, metavar="N", help="answer only with the first N keys"
    )
    parser.add_argument("--cosmul", action="store_true", help="rank by 3CosMul, not the cosine")
    parser.add_argument("--json", action="store_true", help="a line of [key, score] pairs a query")


def _answer(options: argparse.Namespace, prompt: str, signs: Signs) -> int:
    if options.file == "-" and not options.words:
        raise ValueError("the vectors take up standard input, so give the words as arguments")
    vectors = _files.input_vectors(options, options.words)
    if options.words:
        _show(_search(vectors, options, *signs(options.words)), options.json)
        return 0
    status = 0
    for line in _lines(prompt):
        try:
            words = [line] if line in vectors else line.split()
            _show(_search(vectors, options, *signs(words)), options.json)
        except (KeyError, ValueError) as mistake:
            complain(mistake.args[0])
            status = 0 if sys.stdin.isatty() else 2
            if options.json:
                print("null")
        print(end="" if options.json else "\n", flush=True)
    return status


def _search(
    vectors: Any, options: argparse.Namespace, *signed: list[str]
) -> list[tuple[Key, float]]:
    positive, negative = ([_files.key_for(word, vectors) for word in words] for words in signed)
    search = vectors.most_similar_cosmul if options.cosmul else vectors.most_similar
    return list(search(positive, negative, options.topn, restrict_vocab=options.restrict_vocab))


def _show(answers: list[tuple[Key, float]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(answers))
    else:
        sys.stdout.writelines(f"{shown(key)}\t{score:.6f}\n" for key, score in answers)


def _lines(prompt: str) -> Iterator[str]:
    """The lines of input that are not blank, with a prompt and line editing on a terminal."""
    is_typed = sys.stdin.isatty() and sys.stdout.isatty()
    if is_typed:
        with suppress(ImportError):
            import readline  # noqa: F401
    with suppress(EOFError):
        while True:
            if line := input(prompt if is_typed else "").removeprefix("\ufeff").strip():
                yield line
    if is_typed:
        print()
