"""Showing text from users' files, which may hold a terminal's control codes."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

# Control codes, line breaks, overrides of the writing direction, and lone surrogates.
_CODES = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def _escaped(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


def shown(text: object) -> str:
    """The text as one field of one line, with its control codes spelled out."""
    return re.sub(rf"[\t\n{_CODES}]", _escaped, str(text))


def complain(message: str) -> None:
    print(f"w2vrs: {shown(message)}", file=sys.stderr)


class _Screen(io.RawIOBase):
    """Takes UTF-8, and spells out its control codes on the way to a terminal."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(re.sub(f"[{_CODES}]", _escaped, self._decoder.decode(bytes(data))))
        self._terminal.flush()
        return memoryview(data).nbytes


@contextmanager
def screened() -> Iterator[None]:
    """For whole files written to "-": a pipe gets their bytes, but a terminal only text."""
    if not sys.stdout.isatty():
        yield
        return
    with io.TextIOWrapper(io.BufferedWriter(_Screen(sys.stdout))) as safe, redirect_stdout(safe):
        yield


@contextmanager
def guarded_output() -> Iterator[None]:
    """No key is unprintable, and a closed pipe shows itself before the block ends."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        sys.stdout.flush()
