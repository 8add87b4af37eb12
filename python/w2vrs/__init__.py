"""word2vec and its relatives, on a Rust core."""

import importlib
from typing import TYPE_CHECKING, Any

from w2vrs._core import __version__
from w2vrs._errors import FormatError, NotFittedError

if TYPE_CHECKING:
    from w2vrs._saved import load
    from w2vrs._training import Epoch
    from w2vrs.doc2vec import Doc2Vec, TaggedDocument
    from w2vrs.nnlm import NNLM
    from w2vrs.phrases import Phrases
    from w2vrs.vectors import KeyedVectors
    from w2vrs.word2vec import Word2Vec

__all__ = [
    "NNLM",
    "Doc2Vec",
    "Epoch",
    "FormatError",
    "KeyedVectors",
    "NotFittedError",
    "Phrases",
    "TaggedDocument",
    "Word2Vec",
    "__version__",
    "load",
]

# Imported on first use, so that a query or `--help` does not wait for the trainers.
_MODULES = {
    "Doc2Vec": "doc2vec",
    "Epoch": "_training",
    "KeyedVectors": "vectors",
    "NNLM": "nnlm",
    "Phrases": "phrases",
    "TaggedDocument": "doc2vec",
    "Word2Vec": "word2vec",
    "load": "_saved",
}


def __getattr__(name: str) -> Any:
    if name in ("phrases", "vectors"):
        return importlib.import_module(f"w2vrs.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'w2vrs' has no attribute {name!r}")
    return getattr(importlib.import_module(f"w2vrs.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
