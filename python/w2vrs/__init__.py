"""word2vec and its relatives, on a Rust core."""

import importlib
from typing import Any

from w2vrs._core import __version__
from w2vrs._errors import FormatError, NotFittedError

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

__all__ = ["FormatError", "NotFittedError", "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'w2vrs' has no attribute {name!r}")
    return getattr(importlib.import_module(f"w2vrs.{_MODULES[name]}"), name)
