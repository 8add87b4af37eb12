"""word2vec and its relatives, on a Rust core."""

from w2vrs._core import __version__
from w2vrs._errors import FormatError, NotFittedError

__all__ = ["FormatError", "NotFittedError", "__version__"]
