"""The `w2vrs` command. Only the module of the command that is run gets imported."""

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from w2vrs import __version__
from w2vrs.cli._parser import Parser
from w2vrs.cli._terminal import complain, guarded_output

# A command is the function `run_NAME` of its module, which takes a parser and its arguments.
COMMANDS = {
    "demo": ("_demo", "train on Python's own docstrings, and show some neighbours"),
    "train": ("_training", "train word vectors, document vectors or a language model"),
    "similar": ("_queries", "list the keys nearest to some words"),
    "analogy": ("_queries", "A is to B as C is to what?"),
    "eval": ("_evaluation", "score vectors on analogies or word pairs, or an NNLM on a text"),
    "infer": ("_training", "infer vectors for new documents"),
    "phrases": ("_phrases", "write a corpus with its phrases joined"),
    "convert": ("_tools", "write vectors in another format"),
    "info": ("_tools", "describe a file of vectors or a model"),
    "cluster": ("_tools", "sort the keys into classes by k-means"),
    "plot": ("_tools", "draw a 2-D map of some words"),
}

_MISTAKES = (ValueError, TypeError, KeyError, OSError, MemoryError, ImportError)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status: 2 for a user's mistake, 130 after Ctrl-C."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if "numpy" not in sys.modules:
        # NumPy does none of our heavy work, and its idle threads would spin on our cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = _first_parser()
    try:
        with guarded_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain(f"warning: {message}")
            if not arguments:
                parser.print_help()
                return 0
            name = parser.parse_args(arguments[:1]).command
            module, summary = COMMANDS[name]
            parser = Parser(prog=f"w2vrs {name}", description=summary[0].upper() + summary[1:])
            command = getattr(importlib.import_module(f"w2vrs.cli.{module}"), f"run_{name}")
            return command(parser, arguments[1:]) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except _MISTAKES as mistake:
        complain(parser.explain(mistake))
        return 2


def _first_parser() -> Parser:
    listing = "\n".join(f"  {name:<9}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog="w2vrs",
        usage="w2vrs COMMAND ...",
        description=f"word2vec and its relatives.\n\ncommands:\n{listing}",
        epilog="`w2vrs COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"w2vrs {__version__}")
    return parser
