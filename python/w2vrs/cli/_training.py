"""`train` and `infer`."""

import inspect
import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import w2vrs
from w2vrs._progress import is_shown
from w2vrs.cli import _files
from w2vrs.cli._parser import Parser
from w2vrs.cli._settings import add_settings, settings_of

_MODELS = {"word2vec": "Word2Vec", "doc2vec": "Doc2Vec", "nnlm": "NNLM"}

# The options that stand for keywords of `fit`, for the models that have them.
_FIT_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "init": ("--init", {"metavar": "FILE", "help": "start from these word vectors"}),
    "freeze": (
        "--freeze",
        {"action": "store_true", "default": None, "help": "hold the vectors of --init still"},
    ),
    "checkpoint": (
        "--checkpoint",
        {"metavar": "FILE", "help": "written after each epoch; the same command resumes from it"},
    ),
    "valid": (
        "--valid",
        {"metavar": "CORPUS", "help": "keep the epoch that predicts this text best"},
    ),
    "client": ("--scheduler", {"metavar": "ADDRESS", "help": "train on this Dask cluster"}),
}


def run_train(parser: Parser, arguments: Sequence[str]) -> None:
    # The model decides which options there are, so it is read first.
    chooser = Parser(prog=parser.prog, add_help=False)
    for each in (chooser, parser):
        each.add_argument(
            "--model",
            choices=_MODELS,
            default="word2vec",
            help="with --help, lists that model's settings (default: word2vec)",
        )
    cls = getattr(w2vrs, _MODELS[chooser.parse_known_args(arguments)[0].model])
    parser.usage = "w2vrs train CORPUS... -o OUT [options]"
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=_files.CORPUS_HELP)
    _files.add_vector_output(parser, "-o", "--output")
    parser.add_argument("--save-vocab", metavar="FILE", help="write each word and its count")
    _files.add_text_options(parser)
    fit_keywords = [name for name in _FIT_OPTIONS if name in inspect.signature(cls.fit).parameters]
    for name in fit_keywords:
        parser.add_argument(_FIT_OPTIONS[name][0], dest=name, **_FIT_OPTIONS[name][1])
    add_settings(parser, cls)
    options = parser.read(arguments)

    model = cls(**settings_of(options, cls))
    given = {name: value for name in fit_keywords if (value := getattr(options, name)) is not None}
    if options.save_vocab and options.model == "doc2vec" and not (model.dm or model.dbow_words):
        raise ValueError("plain DBOW keeps no words; add --dbow-words, or drop --save-vocab")
    writes_words = options.model != "doc2vec" and _files.output_format(options) != "w2v"
    if writes_words and options.errors.startswith("surrogate"):
        raise ValueError(
            f"--errors {options.errors} makes words that word2vec's formats cannot hold; "
            "use --errors backslashreplace, or write a .w2v file"
        )
    _files.check_header(options)
    # A cluster's files need not be on this machine.
    names = [name for name in options.corpus if "client" not in given or os.path.exists(name)]
    inputs = _files.corpus_files(names)
    if "valid" in given:
        given["valid"] = _files.corpus_files([given["valid"]])
    _files.check_outputs(
        [options.output, options.save_vocab, given.get("checkpoint")],
        [*inputs, *given.get("valid", ()), given.get("init")],
    )
    if "init" in given:
        given["init"] = _files.vectors_of(_files.load_file(given["init"]), "words")
    start = time.perf_counter()
    with ExitStack() as stack:
        if "client" in given:
            given["client"] = stack.enter_context(_dask_client(given["client"]))
        model.fit(list(map(Path, options.corpus)), **_files.text_keywords(options), **given)
    _files.save_output(model, options)
    if options.save_vocab:
        _files.write_table(options.save_vocab, model.wv, model.wv.counts)
    if is_shown(model.progress):
        count, seconds = len(_files.vectors_of(model, None)), time.perf_counter() - start
        print(f"{count:,} vectors in {seconds:.1f} s", file=sys.stderr)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    return Client(address)


def run_infer(parser: Parser, arguments: Sequence[str]) -> None:
    parser.epilog = "A document's key is its line's number, from 0."
    parser.add_argument("model", metavar="MODEL", help="a Doc2Vec or Word2Vec model (.w2v)")
    parser.add_argument("documents", nargs="+", metavar="DOCS", help=_files.CORPUS_HELP)
    _files.add_vector_output(parser, "-o", "--output")
    _files.add_text_options(parser)
    rates = {"epochs": int, "alpha": float, "min_alpha": float}
    for name, kind in rates.items():
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, type=kind, metavar="N", help="Doc2Vec's (default: the model's)")
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: every CPU)")
    options = parser.read(arguments)

    documents = _files.corpus_files(options.documents)
    _files.check_header(options)
    _files.check_outputs([options.output], [options.model, *documents])
    model = _files.load_file(options.model)
    if model._kind not in ("Doc2Vec", "Word2Vec"):
        raise ValueError(
            f"{options.model} holds a {model._kind}; infer needs a model from "
            "`w2vrs train --model doc2vec -o MODEL.w2v`"
        )
    given = {name: value for name in rates if (value := getattr(options, name)) is not None}
    if given and model._kind == "Word2Vec":
        raise ValueError("Word2Vec only averages vectors; drop --epochs, --alpha and --min-alpha")
    model.set_params(workers=options.workers, progress=None)
    vectors = model.transform(documents, **_files.text_keywords(options), **given)
    _files.save_output(w2vrs.KeyedVectors(range(len(vectors)), vectors), options)
