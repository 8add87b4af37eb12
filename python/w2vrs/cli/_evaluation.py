"""`eval`."""

import argparse
import dataclasses
import json
import os
import re
from collections.abc import Sequence
from typing import Any

from w2vrs._reading import check_codec, text_blocks
from w2vrs.cli import _files
from w2vrs.cli._parser import Parser
from w2vrs.cli._terminal import shown

_LINES_SAMPLED = 100


def run_eval(parser: Parser, arguments: Sequence[str]) -> None:
    _files.add_vector_input(parser)
    parser.add_argument(
        "sets",
        nargs="+",
        metavar="SET",
        help='lines of "a b c d" under ": section" lines; lines of "word word rating"; or a text',
    )
    parser.add_argument(
        "--kind",
        choices=("analogies", "pairs", "text"),
        help="of every SET (default: text for an NNLM, else as its first lines show)",
    )
    parser.add_argument(
        "--restrict-vocab",
        type=int,
        default=300_000,
        metavar="N",
        help="use only the first N keys (default: 300000)",
    )
    parser.add_argument(
        "--case-insensitive",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="match words whatever their case (default: on)",
    )
    parser.add_argument("--json", action="store_true", help="a line with a JSON object a SET")
    options = parser.read(arguments)

    loaded, text = _files.load_input(options), _files.text_keywords(options)
    for path in options.sets:
        kind = options.kind or ("text" if loaded._kind == "NNLM" else _kind_of(path, **text))
        if kind != "text":
            vectors = _files.vectors_of(loaded, options.vectors or "words", options.limit)
            evaluate = getattr(vectors, f"evaluate_word_{kind}")
            scores = evaluate(path, options.restrict_vocab, options.case_insensitive, **text)
            figures = dataclasses.asdict(scores)
        elif loaded._kind == "NNLM":
            loaded.set_params(workers=None, progress=None)
            figures = {"perplexity": loaded.perplexity(path, **text)}
        else:
            raise ValueError(
                f"only an NNLM has a perplexity; {options.file} holds a {loaded._kind}"
            )
        if options.json:
            print(json.dumps({"set": path, **figures}), flush=True)
            continue
        print(f"{shown(path)}: {_in_words(figures)}", flush=True)
        for name, section in figures.get("sections", {}).items():
            print(f"  {shown(name):<30}{_in_words(section)}")


def _kind_of(path: str, encoding: str, errors: str) -> str:
    """Pairs have ratings, and no sections."""
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise ValueError(f"{path} is no plain file; for a pipe, add --kind analogies or pairs")
    check_codec(encoding, errors)
    lines = "".join(text_blocks(path, encoding, errors)).splitlines()
    sample = [line for line in map(str.strip, lines) if line[:1] not in "#"][:_LINES_SAMPLED]
    rated = sum(bool(re.search(r'[\s,;|]"?[-+]?\.?\d', line)) for line in sample)
    has_sections = any(line.startswith(": ") for line in sample)
    return "pairs" if 2 * rated >= len(sample) and not has_sections else "analogies"


def _in_words(figures: dict[str, Any]) -> str:
    if "perplexity" in figures:
        return f"perplexity {figures['perplexity']:.2f}"
    if "spearman" in figures:
        score = "Spearman {spearman:.4f}, Pearson {pearson:.4f}, on {answered} pairs"
    else:
        score = "{accuracy:.2%}, {correct} of {answered}" if figures["answered"] else "no answer"
    return (score + "; {skipped} skipped").format(**figures)
