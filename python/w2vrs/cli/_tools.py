"""`convert`, `info`, `cluster` and `plot`."""

import json
import os
from collections.abc import Sequence
from itertools import islice
from typing import Any

from w2vrs._writing import atomic_write
from w2vrs.cli import _files
from w2vrs.cli._parser import Parser
from w2vrs.cli._terminal import screened, shown

_KEYS_SHOWN = 10


def run_convert(parser: Parser, arguments: Sequence[str]) -> None:
    _files.add_vector_input(parser, "IN")
    _files.add_vector_output(parser, "output")
    options = parser.read(arguments)
    _files.check_header(options)
    _files.check_outputs([options.output], [options.file])
    _files.save_output(_files.input_vectors(options), options)


def run_info(parser: Parser, arguments: Sequence[str]) -> None:
    _files.add_vector_input(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.read(arguments)
    loaded = _files.load_input(options)
    facts: dict[str, Any] = {"kind": loaded._kind}
    if loaded._kind == "Phrases":
        keys = loaded.scores
        facts["phrases"] = len(keys)
    else:
        keys = _files.vectors_of(loaded, options.vectors, options.limit)
        facts |= {"keys": len(keys), "vector_size": keys.vector_size}
    facts["first"] = list(islice(keys, _KEYS_SHOWN))
    if hasattr(loaded, "get_params"):
        facts["settings"] = loaded.get_params()
    if hasattr(loaded, "losses"):
        facts["losses"] = [round(float(loss), 4) for loss in loaded.losses]
    if options.json:
        print(json.dumps(facts))
        return
    for name, fact in facts.items():
        if isinstance(fact, dict):
            fact = [f"{setting}={value!r}" for setting, value in fact.items()]
        print(f"{name:<13}{shown(' '.join(map(str, fact)) if isinstance(fact, list) else fact)}")


def run_cluster(parser: Parser, arguments: Sequence[str]) -> None:
    _files.add_vector_input(parser)
    parser.add_argument("-k", type=int, required=True, help="the number of classes")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="(default: 1)")
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="gets each key and its class, from 0 (default: standard output)",
    )
    options = parser.read(arguments)
    _files.check_outputs([options.output], [options.file])
    vectors = _files.input_vectors(options)
    _files.write_table(options.output, vectors, vectors.cluster(options.k, seed=options.seed))


def run_plot(parser: Parser, arguments: Sequence[str]) -> None:
    _files.add_vector_input(parser)
    parser.add_argument("words", nargs="+", metavar="WORD", help="the keys to draw")
    parser.add_argument(
        "-o", "--output", required=True, metavar="PNG", help="a picture: .png, .svg or .pdf"
    )
    options = parser.read(arguments)
    _files.check_outputs([options.output], [options.file])
    vectors = _files.input_vectors(options, options.words)
    # Nothing is shown, so no window system is needed.
    os.environ["MPLBACKEND"] = "agg"
    axes = vectors.plot([_files.key_for(word, vectors) for word in options.words])
    kind = os.path.splitext(options.output)[1][1:] or "png"
    with screened(), atomic_write(options.output) as stream:
        axes.figure.savefig(stream, format=kind, dpi=150, bbox_inches="tight")
