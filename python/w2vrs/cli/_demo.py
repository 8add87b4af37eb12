"""`demo`: a whole run, on text that comes with Python."""

import os
import re
import sysconfig
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from w2vrs import Word2Vec
from w2vrs.cli._parser import Parser

_NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "__pycache__"}
# A string that opens a module, or follows the colon of a `def` or `class`.
_DOCSTRING = re.compile(r'(?:\A(?:#.*\n|\s)*|:\n\s*)r?"""((?s:.*?))"""')
_QUERIES = ("directory", "integer", "socket", "thread", "exception", "month", "unicode", "windows")
_EPOCHS = 20


def run_demo(parser: Parser, arguments: Sequence[str]) -> None:
    parser.read(arguments)
    library = sysconfig.get_path("stdlib")
    lines = [" ".join(re.findall("[a-z]{2,}", text.lower())) for text in _docstrings(library)]
    if not lines:
        raise ValueError(f"{library} has no source files; try `w2vrs train` on a text of your own")
    words = sum(len(line.split()) for line in lines)
    print(f"Training on {words:,} words from the standard library's docstrings.", flush=True)
    start = time.perf_counter()
    wv = Word2Vec(epochs=_EPOCHS, min_count=15).fit(lines).wv
    seconds = time.perf_counter() - start
    print(
        f"{len(wv):,} vectors, {_EPOCHS} epochs in {seconds:.1f} s: "
        f"{words * _EPOCHS / seconds:,.0f} words a second.\n"
    )
    for word in (query for query in _QUERIES if query in wv):
        print(f"{word:>11}:", ", ".join(str(key) for key, _ in wv.most_similar(word, topn=6)))
    print("\nNext: w2vrs train corpus.txt -o vectors.bin && w2vrs similar vectors.bin")


def _docstrings(library: str) -> Iterator[str]:
    """Read from the source files, since importing some modules has effects."""
    for folder, folders, names in os.walk(library):
        folders[:] = sorted(set(folders) - _NOT_THE_LIBRARY)
        for name in sorted(names):
            if name.endswith(".py"):
                yield from _DOCSTRING.findall(Path(folder, name).read_text("utf-8", "replace"))
