"""The one way in: whatever a user calls a corpus becomes ids in the core."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any, cast

import numpy as np

from w2vrs._core.corpus import Corpus, CorpusBuilder
from w2vrs._progress import Report, progress_bar
from w2vrs._reading import BLOCK_BYTES, check_codec, text_blocks
from w2vrs._types import FilePath, Key

type CorpusLike = FilePath | Iterable[Any]

_KINDS = "a path, an iterable of lines or of token lists, or a 2-D integer array"
_SENTENCES_BETWEEN_REPORTS = 1024
_VALUES_AT_ONCE = 1 << 20
_NOTHING = object()


class EncodedCorpus:
    """A corpus that is already in the core. It iterates as lists of tokens, any number of times."""

    def __init__(self, ids: Corpus) -> None:
        self.ids = ids

    def __len__(self) -> int:
        return self.ids.item_count

    def __iter__(self) -> Iterator[list[Key]]:
        for block in range(self.ids.block_count):
            yield from self.ids.items(block)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled, as by a `Pipeline`'s cache, as the lists that it stands for."""
        return list, (), None, iter(self)

    def __repr__(self) -> str:
        return f"<corpus of {len(self)} sentences, {self.ids.token_count} tokens>"


def read_corpus(
    corpus: CorpusLike, *, encoding: str, errors: str, workers: int, progress: object
) -> Corpus:
    check_codec(encoding, errors)
    if isinstance(corpus, EncodedCorpus):
        return corpus.ids
    if getattr(corpus, "ndim", None) == 2 and hasattr(corpus, "__array__"):
        corpus = np.asanyarray(_items(corpus))  # A tensor's padding is an array's.
    builder = CorpusBuilder(workers)
    with progress_bar(progress, "reading", "sentences") as report:
        if isinstance(corpus, np.ndarray) and corpus.ndim == 2 and _fits_int64(corpus):
            _add_rows(builder, corpus, report)
        else:
            first, items = peek(
                [corpus] if isinstance(corpus, str | os.PathLike) else _items(corpus)
            )
            if first is corpus or isinstance(first, os.PathLike):
                for path in list_files(items):
                    add_text(builder, text_blocks(path, encoding, errors), report)
            elif isinstance(first, str):
                _refuse_file_name(first)
                add_text(builder, _joined_lines(items), report)
            elif is_tagged(first):
                raise TypeError(
                    f"sentence 0 is {first!r:.60}, and only Doc2Vec takes tags; pass "
                    "(document.words for document in corpus)"
                )
            else:
                _add_sentences(builder, items, report)
    return builder.finish()


def one_sentence(name: str, words: object) -> list[Key]:
    """The tokens of an argument that is one sentence. A `str` is split at white space."""
    if isinstance(words, str):
        return list(words.split())
    if isinstance(words, bytes | bytearray | Mapping) or not isinstance(words, Iterable):
        raise TypeError(f"{name} must be a str or a list of keys, not {words!r:.60}")
    return list(_tokens(words, 0))


def is_tagged(item: object) -> bool:
    return hasattr(item, "words") and hasattr(item, "tags")


def peek(items: Iterable[Any]) -> tuple[Any, Iterator[Any]]:
    """The first item, and an iterator that still starts with it."""
    rest = iter(items)
    first = next(rest, _NOTHING)
    return first, rest if first is _NOTHING else itertools.chain([first], rest)


def list_files(paths: Iterable[FilePath]) -> list[FilePath]:
    """Puts each folder's files in its place. A missing file is an error before any is read."""
    files: list[FilePath] = []
    for number, path in enumerate(paths):
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"item {number} is {path!r:.60}, but item 0 is a path; pass only paths")
        if os.path.isdir(path):
            files += list_files(
                sorted(p for p in Path(path).iterdir() if not p.name.startswith("."))
            )
        else:
            if os.fspath(path) != "-":
                os.stat(path)
            files.append(path)
    return files


def add_text(builder: CorpusBuilder, blocks: Iterable[str], report: Report | None) -> None:
    for text in blocks:
        builder.add_text(text.encode("utf-8", "surrogatepass"))
        if report:
            report(text.count("\n"))
    builder.end_text()


def _items(corpus: Any) -> Iterable[Any]:
    """Refuses what would iterate as something other than its sentences."""
    kind = type(corpus).__name__
    if hasattr(corpus, "columns"):
        raise TypeError(f'a {kind} iterates over its columns; pass one of them, as in df["text"]')
    if isinstance(corpus, Mapping):
        raise TypeError(f"a {kind} iterates over its keys; pass its .values()")
    if isinstance(corpus, bytes | bytearray) or not (
        isinstance(corpus, Iterable) or hasattr(corpus, "__getitem__")
    ):
        raise TypeError(f"a corpus is {_KINDS}, not {kind}")
    return cast(Iterable[Any], corpus)


def _fits_int64(rows: np.ndarray[Any, Any]) -> bool:
    if rows.dtype.kind == "f":
        raise TypeError(
            f"the corpus is an array of {rows.dtype}; make it an integer array, padded with -1"
        )
    return rows.dtype.kind in "iu" and (rows.dtype != np.uint64 or rows.max(initial=0) < 2**63)


def _add_rows(builder: CorpusBuilder, rows: np.ndarray[Any, Any], report: Report | None) -> None:
    step = max(1, _VALUES_AT_ONCE // max(1, rows.shape[1]))
    for start in range(0, len(rows), step):
        part = rows[start : start + step].astype(np.int64)
        # A masked array is padded by its mask.
        builder.add_rows(part.filled(-1) if hasattr(part, "filled") else part)
        if report:
            report(len(part))


def _refuse_file_name(line: str) -> None:
    if os.path.isfile(line):
        raise ValueError(
            f"the corpus's first line, {line!r}, names a file; to read files, pass Paths: "
            "map(pathlib.Path, names)"
        )


def _joined_lines(lines: Iterable[Any]) -> Iterator[str]:
    """Blocks of text in which each item is one line."""
    block: list[str] = []
    size = 0
    for number, line in enumerate(lines):
        if not isinstance(line, str):
            raise TypeError(
                f"sentence {number} is {line!r:.60}, but the ones before it are str; "
                'drop it, or make it ""'
            )
        # A file that was opened as plain UTF-8 starts with its byte-order mark.
        block += (line.removeprefix("\ufeff") if number == 0 else line).replace("\n", " "), "\n"
        size += len(line) + 16
        if size >= BLOCK_BYTES:
            yield "".join(block)
            block, size = [], 0
    yield "".join(block)


def _add_sentences(builder: CorpusBuilder, sentences: Iterable[Any], report: Report | None) -> None:
    for number, sentence in enumerate(sentences):
        builder.add_tokens(
            sentence if type(sentence) is list else _tokens(sentence, number), number
        )
        if report and (number + 1) % _SENTENCES_BETWEEN_REPORTS == 0:
            report(_SENTENCES_BETWEEN_REPORTS)


def _tokens(sentence: Any, number: int) -> Iterable[Any]:
    if isinstance(sentence, np.ndarray) and sentence.ndim == 1:
        return sentence.tolist()  # type: ignore[no-any-return]
    if isinstance(sentence, Set):
        # A set of strings iterates in another order in each process, which no seed would fix.
        return sorted(sentence, key=repr)
    if isinstance(sentence, int | np.integer):
        way_out = (
            "a flat column of ids must be grouped first, as in df.groupby(session)[item].agg(list)"
        )
    elif isinstance(sentence, str):
        way_out = "the ones before it are token lists, so split it too"
    elif isinstance(sentence, bytes | bytearray):
        way_out = "decode it, or open the file as text"
    elif isinstance(sentence, Iterable) and not isinstance(sentence, Mapping):
        return sentence
    else:
        way_out = "drop it, or make it a list of tokens"
    raise TypeError(f"sentence {number} is {sentence!r:.60}, not a list of tokens; {way_out}")
