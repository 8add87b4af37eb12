"""The files that commands read and write, and the options that go with them."""

import argparse
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from w2vrs import KeyedVectors, _saved
from w2vrs._corpus import list_files
from w2vrs._reading import byte_blocks, open_bytes
from w2vrs._types import FilePath, Key
from w2vrs._writing import atomic_write, check_writable
from w2vrs.cli._parser import Parser
from w2vrs.cli._terminal import screened, shown

CORPUS_HELP = 'files (compressed too) or folders, a sentence a line; "-" is standard input'


def add_text_options(parser: Parser) -> None:
    parser.add_argument("--encoding", default="utf-8-sig", help="of the input (default: UTF-8)")
    parser.add_argument(
        "--errors", default="strict", help='"replace" lets undecodable bytes pass (default: strict)'
    )


def text_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return {"encoding": options.encoding, "errors": options.errors}


def corpus_files(names: Iterable[str]) -> list[Path]:
    return list(map(Path, list_files(names)))


def add_vector_input(parser: Parser, metavar: str = "FILE") -> None:
    parser.add_argument(
        "file", metavar=metavar, help="a .w2v file, or word2vec, GloVe or fastText vectors"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N vectors")
    add_vector_choice(parser)
    add_text_options(parser)


def add_vector_choice(parser: Parser) -> None:
    parser.add_argument(
        "--vectors",
        choices=("words", "documents"),
        help="which of a Doc2Vec model's vectors (default: documents, unless a query has none)",
    )


def load_file(path: str, limit: int | None = None, **text: Any) -> Any:
    """A model or vectors, whichever the file holds. Our own files are mapped where they can be."""
    if path != "-" and os.path.isfile(path):
        with open_bytes(path) as stream:
            is_plain = _saved.plain_size(stream) is not None
            is_ours = _saved.is_saved(next(byte_blocks(stream, path, 64), b""))
        if is_ours:
            return _saved.load(path, mmap=is_plain)
    return KeyedVectors.load_word2vec_format(path, limit=limit, **text)


def load_input(options: argparse.Namespace) -> Any:
    """The file of `add_vector_input`."""
    if options.limit is not None and options.limit < 1:
        raise ValueError(f"--limit must be at least 1, not {options.limit}")
    return load_file(options.file, options.limit, **text_keywords(options))


def input_vectors(options: argparse.Namespace, words: Sequence[str] = ()) -> Any:
    """A Doc2Vec model gives its word vectors if `words` are asked for, and none is a tag."""
    loaded, which = load_input(options), options.vectors
    if words and not which and loaded._kind == "Doc2Vec" and hasattr(loaded, "wv"):
        which = None if any(key_for(word, loaded.dv) in loaded.dv for word in words) else "words"
    return vectors_of(loaded, which, options.limit)


def vectors_of(loaded: Any, which: str | None, limit: int | None = None) -> Any:
    if loaded._kind == "Phrases":
        raise ValueError("the file holds phrases, not vectors; use `w2vrs phrases --load`")
    if loaded._kind == "Doc2Vec":
        vectors = loaded.wv if which == "words" else loaded.dv
    elif which == "documents":
        raise ValueError(f"only a Doc2Vec model has document vectors, not a {loaded._kind}")
    else:
        vectors = loaded if isinstance(loaded, KeyedVectors) else loaded.wv
    if limit is None or limit >= len(vectors):
        return vectors
    counts = None if vectors.counts is None else vectors.counts[:limit]
    return KeyedVectors(vectors.index_to_key[:limit], vectors.vectors[:limit], counts)


def key_for(word: str, vectors: Any) -> Key:
    """The word, or the integer key that it spells."""
    if word not in vectors and re.fullmatch(r"0|-?[1-9][0-9]*", word) and int(word) in vectors:
        return int(word)
    return word


def add_vector_output(parser: Parser, *names: str) -> None:
    place: dict[str, Any] = {"required": True} if names[0].startswith("-") else {}
    parser.add_argument(
        *names,
        metavar="OUT",
        help='.bin is word2vec\'s binary format, .w2v our own, and the rest text; "-" is standard '
        "output; add .gz, .bz2, .xz or .zst to compress",
        **place,
    )
    parser.add_argument("--format", choices=("text", "binary", "w2v"), help="whatever OUT's name")
    parser.add_argument("--no-header", action="store_true", help="leave out the sizes, as GloVe")


def output_format(options: argparse.Namespace) -> str:
    return str(options.format or _format_of(options.output))


def check_header(options: argparse.Namespace) -> None:
    if options.no_header and output_format(options) == "binary":
        raise ValueError("a binary file cannot be read without its header; drop --no-header")


def save_output(loaded: Any, options: argparse.Namespace) -> None:
    """Our own format takes a whole model, and the others its vectors."""
    with screened():
        if output_format(options) == "w2v":
            loaded.save(options.output)
        else:
            vectors_of(loaded, None).save_word2vec_format(
                options.output,
                binary=output_format(options) == "binary",
                write_header=not options.no_header,
            )


def write_table(path: str, keys: Iterable[Key], values: Iterable[object]) -> None:
    """A key, a space and its value on each line."""
    with screened(), atomic_write(path) as stream:
        stream.writelines(f"{shown(k)} {v}\n".encode() for k, v in zip(keys, values, strict=True))


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[FilePath | None]) -> None:
    """Before any work: each output can be written, and would replace no input or other output."""
    # "-" is the descriptor 0, which the shell may have opened on a file.
    sources = [0 if os.fspath(path) == "-" else path for path in inputs if path is not None]
    taken = set()
    for output in (name for name in outputs if name is not None):
        if os.path.realpath(output) in taken:
            raise ValueError(f"two outputs go to {output}; give each its own file")
        taken.add(os.path.realpath(output))
        if os.path.isfile(output) and any(os.path.samefile(output, s) for s in sources):
            raise ValueError(f"{output} is an input too; write to another file")
        check_writable(output)


def _format_of(path: str) -> str:
    suffix = Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", path.lower())).suffix
    return {".bin": "binary", ".w2v": "w2v"}.get(suffix, "text")
