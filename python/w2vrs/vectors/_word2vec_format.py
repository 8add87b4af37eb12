"""The files of word2vec, GloVe and fastText. Python moves blocks; the core parses and prints."""

import codecs
import itertools
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import BinaryIO, Self

import numpy as np

from w2vrs import _checks, _foreign
from w2vrs._core.vectors import Printer, Reader
from w2vrs._errors import FormatError
from w2vrs._progress import progress_bar
from w2vrs._reading import BLOCK_BYTES, byte_blocks, check_codec, decoded, open_bytes
from w2vrs._saved import plain_size
from w2vrs._types import FilePath, Key
from w2vrs._writing import atomic_write
from w2vrs.vectors._table import Table

_NO_LIMIT = 2**63 - 1
_VALUES_A_BLOCK = 1 << 17
# More threads than this print faster than a disk takes it.
_MAX_PRINTERS = 8
# The C tools cut a word at 50, 60 or 100 bytes.
_SHORTEST_CUT_WORD = 48
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){2}|(?:\0[^\0]){2}")


class Word2VecFormat(Table):
    @classmethod
    def load_word2vec_format(
        cls,
        path: FilePath,
        binary: bool | None = None,
        limit: int | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        key_type: type[str] | type[int] = str,
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Reads word2vec's text or binary format, GloVe or fastText's .vec, compressed or not.

        With `binary=None` the content decides. `limit` reads only the first rows.
        """
        binary = None if binary is None else _checks.flag("binary", binary)
        limit = _NO_LIMIT if limit is None else _checks.integer("limit", limit, 0)
        workers = _checks.workers(workers)
        if key_type not in (str, int):
            raise ValueError(f"key_type must be str or int, not {key_type!r}")
        check_codec(encoding, errors)
        with open_bytes(path) as stream:
            size = plain_size(stream)
            total = size if limit == _NO_LIMIT else None
            with progress_bar(progress, "loading", "bytes", total) as report:
                blocks = _reported(byte_blocks(stream, path), report)
                blocks, encoding = _in_ascii_superset(blocks, path, encoding, errors)
                decode = _key_decoder(encoding, errors, key_type)
                decodes_all = encoding != "utf-8" or key_type is int
                # Short of a block, so that dropping a byte-order mark does not delay the first.
                block_bytes = BLOCK_BYTES // 2
                reader = Reader(binary, limit, size, decode, decodes_all, workers, block_bytes)
                for block in blocks:
                    with _in_file(path):
                        if not reader.feed(block):
                            break
        with _in_file(path):
            keys, vectors, repeats, first_repeated = reader.finish()
        if first_repeated is not None:
            warnings.warn(
                f"{path}: dropped {repeats} row{'s' * (repeats > 1)} with a repeated key, such as "
                f"{keys.key(first_repeated)!r:.60}; each key keeps its first vector",
                stacklevel=2,
            )
        return cls(keys, vectors)

    def save_word2vec_format(
        self,
        path: FilePath,
        binary: bool = False,
        write_header: bool = True,
        *,
        progress: bool | None = None,
    ) -> None:
        """Writes word2vec's text or binary format; without the header, text is GloVe's.

        The name's suffix picks the compression. Text loads back to the same bits.
        """
        binary = _checks.flag("binary", binary)
        write_header = _checks.flag("write_header", write_header)
        printer = Printer(self._keys, self._vectors, "binary" if binary else "text")
        with atomic_write(path) as stream:
            if write_header:
                stream.write(f"{len(self)} {self.vector_size}\n".encode())
            elif len(self) and str(self._keys.key(0)).startswith("\ufeff"):
                stream.write(codecs.BOM_UTF8)  # Or the key's own would be taken for the file's.
            write_rows(stream, printer, self._vectors.shape, progress)


def write_rows(
    stream: BinaryIO, printer: Printer, shape: tuple[int, ...], progress: bool | None
) -> None:
    """Threads print the next blocks, into buffers that go round, while this one writes."""
    rows, width = shape
    step, threads = max(1, _VALUES_A_BLOCK // width), min(_checks.workers(None), _MAX_PRINTERS)
    buffers = [np.empty(0, np.uint8)] * (2 * threads)

    def print_block(start: int) -> memoryview:
        turn, needed = start // step % len(buffers), printer.most_bytes(start, step)
        if len(buffers[turn]) < needed:
            buffers[turn] = np.empty(2 * needed, np.uint8)
        return buffers[turn][: printer.print(start, step, buffers[turn])].data

    starts = range(0, rows, step)
    with (
        progress_bar(progress, "saving", "rows", rows) as report,
        ThreadPoolExecutor(threads) as pool,
    ):
        submitted = (pool.submit(print_block, start) for start in starts)
        ahead: deque[Future[memoryview]] = deque()
        for start in starts:
            ahead.extend(itertools.islice(submitted, len(buffers) - len(ahead)))
            stream.write(ahead.popleft().result())
            if report:
                report(min(step, rows - start))


def _reported(blocks: Iterator[bytes], report: Callable[[int], None] | None) -> Iterator[bytes]:
    for block in blocks:
        yield block
        if report:
            report(len(block))


@contextmanager
def _in_file(path: FilePath) -> Iterator[None]:
    try:
        yield
    except FormatError as fault:
        raise FormatError(f"{path}, {fault}") from None


def _in_ascii_superset(
    blocks: Iterator[bytes], path: FilePath, encoding: str, errors: str
) -> tuple[Iterator[bytes], str]:
    """The blocks, with ASCII numbers and no byte-order mark, and their keys' encoding."""
    head = next(blocks, b"")
    if what := _foreign.describe(head):
        raise FormatError(f"{path} is {what}")
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if "0 \n".encode(encoding) != b"0 \n":
        text = decoded(itertools.chain([head], blocks), path, encoding, errors)
        blocks = (block.encode("utf-8", "surrogatepass") for block in text)
        head, encoding = next(blocks), "utf-8"
    elif _WIDE_TEXT.match(head):
        raise FormatError(f'{path}, line 1: not {encoding} text; if UTF-16, pass encoding="utf-16"')
    return itertools.chain([head.removeprefix(codecs.BOM_UTF8)], blocks), encoding


def _key_decoder(encoding: str, errors: str, key_type: type) -> Callable[[bytes], Key]:
    def decode(key: bytes) -> Key:
        try:
            text = key.decode(encoding, errors)
        except UnicodeDecodeError as fault:
            if encoding != "utf-8" or not _is_cut(fault):
                raise ValueError(
                    f"the key {key!r:.80} is not {encoding} text; pass the file's encoding=, such "
                    'as "cp1252" or "gb18030", or errors="replace"'
                ) from None
            text = key.decode(encoding, "backslashreplace")
        if key_type is str:
            return text
        if not re.fullmatch("-?[0-9]+", text):
            raise ValueError(f"the key {text!r:.60} is not an integer; leave key_type= out")
        return int(text)

    return decode


def _is_cut(fault: UnicodeDecodeError) -> bool:
    """Whether the key ends in half a character, rather than in a letter such as cp1252's é."""
    whole, half = fault.object[: fault.start], fault.object[fault.start :]
    starts_latin_letter = half[0] <= 0xC5  # In cp1252 these are capitals, which end few words.
    return fault.reason == "unexpected end of data" and (
        len(half) > 1
        or not whole.isascii()
        or len(whole) >= _SHORTEST_CUT_WORD
        or starts_latin_letter
    )
