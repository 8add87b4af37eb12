"""Opening the user's files, compressed or not, as bytes or as text."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from xopen import xopen

from w2vrs._errors import FormatError
from w2vrs._types import FilePath

BLOCK_BYTES = 2 << 20


@contextmanager
def open_bytes(path: FilePath) -> Iterator[BinaryIO]:
    """A file's decompressed bytes; "-" is standard input."""
    with xopen(os.fspath(path), "rb", threads=0) as stream:
        yield stream


def byte_blocks(stream: BinaryIO, path: FilePath, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The rest of a stream from `open_bytes`. Damaged compression is a `FormatError`."""
    try:
        while block := stream.read(size):
            yield block
    except Exception as cause:  # Each decompressor has error types of its own.
        if isinstance(cause, MemoryError) or getattr(cause, "errno", None) is not None:
            raise
        raise FormatError(
            f"{path} is cut short, damaged or not compressed as its name says ({cause}); "
            "get a whole copy"
        ) from cause


def decoded(blocks: Iterable[bytes], path: FilePath, encoding: str, errors: str) -> Iterator[str]:
    """Blocks of text as `open` would give it, with every line end a line feed."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for block in codecs.iterdecode(blocks, encoding, errors):
            text = line_ends.decode(block)
            if (nul := text.find("\0")) >= 0 and not _nuls_are_stray(text):
                line += text.count("\n", 0, nul)
                raise UnicodeError("it holds NULs, as UTF-16 and binary files do")
            line += text.count("\n")
            yield text
    except UnicodeError as cause:
        reason = str(cause)
        if isinstance(cause, UnicodeDecodeError):
            line += line_ends.decode(cause.object[: cause.start].decode(encoding, "ignore")).count(
                "\n"
            )
            reason = f"{cause.reason}: {cause.object[cause.start : cause.end]!r}"
        raise FormatError(
            f"{path}, line {line}: not {encoding} text ({reason}); pass the file's encoding=, "
            'such as "cp1252", "gb18030" or "utf-16", or errors="replace"'
        ) from None
    yield line_ends.decode("", final=True)


def _nuls_are_stray(text: str) -> bool:
    """UTF-16 can be valid UTF-8, with a NUL to each space; archives and lost data hold runs."""
    return 2 * text.count("\0") < text.count(" ") + text.count("\n") and "\0" * 8 not in text


def text_blocks(path: FilePath, encoding: str, errors: str) -> Iterator[str]:
    with open_bytes(path) as stream:
        yield from decoded(byte_blocks(stream, path), path, encoding, errors)


def check_codec(encoding: str, errors: str) -> None:
    try:
        "".encode(encoding)
        codecs.lookup_error(errors)
    except LookupError as cause:
        raise ValueError(f"encoding={encoding!r}, errors={errors!r}: {cause}") from None
