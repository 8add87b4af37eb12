"""`init` and `freeze`: which word vectors start from given ones, and which are held still."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._types import Key, Rows
from w2vrs.embedding.settings import Settings
from w2vrs.vectors import KeyedVectors


class Start:
    """Checks what it can at once, before the corpus is read."""

    def __init__(
        self, settings: Settings, init: KeyedVectors | None, freeze: Any, earlier: Keys | None
    ) -> None:
        if init is not None and not isinstance(init, KeyedVectors):
            kind = type(init)
            raise TypeError(
                f"init must be a w2vrs.KeyedVectors, not {kind.__module__}.{kind.__name__}; "
                "pass a w2vrs model's .wv, or w2vrs.KeyedVectors(keys, vectors)"
            )
        if init is not None and init.vector_size != settings.vector_size:
            raise ValueError(
                f"init has {init.vector_size} dimensions, but vector_size={settings.vector_size}; "
                "make them equal"
            )
        self._init = init
        self._frozen = _frozen_keys(freeze, earlier if init is None else init._keys)
        if not settings.has_word_vectors and (init is not None or self._frozen):
            raise ValueError(
                "init and freeze need word vectors; with dm=False, set dbow_words=True"
            )

    def rows(self, words: Keys) -> Rows:
        """The starting vectors that `init` gives."""
        nothing = np.zeros(0, np.uint32), np.zeros(0, np.float32)
        if self._init is None:
            return [nothing] * 4
        found = _found("init", words, self._init._keys)
        vectors = self._init.vectors[found[found >= 0]]
        if not np.isfinite(vectors).all():
            raise ValueError("init holds nan or infinite values; drop those rows")
        return [(np.flatnonzero(found >= 0).astype(np.uint32), vectors.ravel()), *[nothing] * 3]

    def frozen(self, words: Keys) -> NDArray[np.bool_]:
        return _found("freeze", words, self._frozen) >= 0 if self._frozen else np.zeros(0, np.bool_)


def _frozen_keys(freeze: bool | Iterable[Key], given: Keys | None) -> Keys | None:
    if isinstance(freeze, str | bytes):
        raise TypeError(f"freeze must be True, False or a list of keys, not {freeze!r}")
    if isinstance(freeze, Iterable):
        return Keys(dict.fromkeys(freeze))
    if not _checks.flag("freeze", freeze):
        return None
    if given is None:
        raise ValueError("freeze=True holds the vectors of init still, but there is no init")
    return given


def _found(name: str, words: Keys, given: Keys) -> NDArray[np.int64]:
    """Each word's row in `given`, or -1."""
    rows = given.find_all(words)
    if not (rows >= 0).any():
        example = f", such as {given.key(0)!r:.60}," if given else ""
        raise ValueError(
            f"no key of {name}{example} is among the corpus's words, such as {words.key(0)!r:.60}"
        )
    return rows
