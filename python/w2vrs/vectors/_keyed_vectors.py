"""The public class, and the matrices that it derives for other spaces and other programs."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from w2vrs import _checks
from w2vrs._types import Floats, Key
from w2vrs.vectors._evaluation import Evaluation
from w2vrs.vectors._pictures import Pictures
from w2vrs.vectors._search import Search
from w2vrs.vectors._similarity import Similarity
from w2vrs.vectors._table import key_list
from w2vrs.vectors._word2vec_format import Word2VecFormat

_VALUES_A_BLOCK = 1 << 20


class KeyedVectors(Search, Similarity, Evaluation, Pictures, Word2VecFormat):
    """A vector for each of some distinct keys, which are `str` or `int`.

    `wv[0]` is the key 0, never row 0. A C-contiguous float32 array is used without a copy.
    """

    def align_to(self, other: KeyedVectors, keys: Iterable[Key] | None = None) -> Self:
        """A copy, rotated so that the shared keys (or `keys`) lie closest to `other`'s.

        This is orthogonal Procrustes, so every cosine within the copy is unchanged.
        """
        if not isinstance(other, KeyedVectors):
            raise TypeError(f"other must be a KeyedVectors, such as model.wv, not {other!r:.60}")
        size = self.vector_size
        if other.vector_size != size:
            raise ValueError(f"the sizes differ, {size} and {other.vector_size}; use equal ones")
        if keys is None:
            found = other._keys.find_all(self._keys)
            ours, theirs = np.flatnonzero(found >= 0), found[found >= 0]
        else:
            anchors = key_list("keys", keys)
            ours, theirs = self._rows("keys", anchors), other._rows("keys", anchors)
        if not len(ours):
            raise ValueError("there is no shared key to align by; both must have some of the same")
        if len(ours) < min(size, len(self)):
            warnings.warn(
                f"{len(ours)} shared keys cannot fix a rotation of {size} dimensions, so other "
                "keys' vectors are partly arbitrary; align by more keys",
                stacklevel=2,
            )
        products = np.zeros((size, size))
        for part in self._blocks(len(ours)):
            products += self._vectors[ours[part]].T.astype(float) @ other._vectors[theirs[part]]
        if not np.isfinite(products).all():
            raise ValueError("a shared key's vector holds nan or inf; mend it, or pass keys=")
        left, _, right = np.linalg.svd(products)
        rotation, rotated = (left @ right).astype(np.float32), np.empty_like(self._vectors)
        for part in self._blocks(len(self)):
            np.matmul(self._vectors[part], rotation, out=rotated[part])
        return type(self)(self._keys, rotated, None if self.counts is None else self.counts.copy())

    def embedding_matrix(
        self, keys: Iterable[Key], missing: str = "zeros", *, seed: int | None = 1
    ) -> Floats:
        """A row for each of `keys`, in their order, as an embedding layer's weights.

        A dict of `key: row`, such as a tokenizer's, puts each key in its own row. An unknown key
        gets "zeros", the "mean" of all vectors, a "random" vector of their mean and spread, or
        is an "error".
        """
        missing = _checks.choice("missing", missing, ("zeros", "mean", "random", "error"))
        listed, seed = key_list("keys", keys), _checks.seed(seed)
        places = list(range(len(listed)))
        if isinstance(keys, dict):
            places = [_checks.integer(f"the row of {key!r:.60}", keys[key], 0) for key in listed]
        found = [self._row(key) if missing == "error" else self._keys.find(key) for key in listed]
        rows = np.full(max(places, default=-1) + 1, -1)
        rows[places] = [-1 if row is None else row for row in found]
        is_known = rows >= 0
        if len(listed) > 1 and not is_known.any():
            raise self._missing(listed[-1])
        matrix = np.zeros((len(rows), self.vector_size), np.float32)
        matrix[is_known] = self._vectors[rows[is_known]]
        if missing in ("mean", "random") and len(self) and not is_known.all():
            mean = self._vectors.mean(axis=0, dtype=np.float64)
            matrix[~is_known] = mean
            if missing == "random":
                parts = (self._vectors[part] - mean for part in self._blocks(len(self)))
                spread = np.sqrt(sum(np.square(part).sum(axis=0) for part in parts) / len(self))
                shape = (len(rows) - is_known.sum(), self.vector_size)
                matrix[~is_known] = np.random.default_rng(seed).normal(mean, spread, shape)
        return matrix

    def _blocks(self, rows: int) -> Iterator[slice]:
        """Small steps bound the memory, and let Ctrl-C in."""
        step = max(1, _VALUES_A_BLOCK // self.vector_size)
        return (slice(start, start + step) for start in range(0, rows, step))
