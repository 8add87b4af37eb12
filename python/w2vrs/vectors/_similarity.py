"""Comparing and averaging a few given keys."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2vrs._core.vectors import cosine, unit
from w2vrs._types import Floats, Key
from w2vrs.vectors._table import Table, is_key, key_list


class Similarity(Table):
    def similarity(self, w1: Key, w2: Key) -> float:
        """The cosine between two keys; 0 if either vector is zero."""
        return cosine(self._vector_of(w1), self._vector_of(w2))

    def distance(self, w1: Key, w2: Key) -> float:
        """One less the cosine."""
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """The cosine between the mean vectors of two lists of keys. Unknown keys are left out."""
        first, second = (self[self._known(*named)] for named in (("ws1", ws1), ("ws2", ws2)))
        return cosine(first.mean(axis=0), second.mean(axis=0))

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The key farthest from the mean of them all. Unknown keys are left out."""
        known = self._known("words", words)
        vectors = unit(self[known])
        return known[int(np.argmin(vectors @ vectors.mean(axis=0)))]

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """The weighted sum of keys and vectors, over the sum of the weights' sizes.

        `pre_normalize` scales the keys' vectors to length 1 first, and `post_normalize` the
        result. With no known key it is zero.
        """
        terms = key_list("keys", keys)
        if not terms:
            raise ValueError("keys is empty; give at least one key")
        factors = np.ones(len(terms)) if weights is None else np.asarray(weights, np.float64)
        if factors.shape != (len(terms),):
            raise ValueError(f"there are {len(terms)} keys, but weights has shape {factors.shape}")
        kept = [i for i, t in enumerate(terms) if not (ignore_missing and is_key(t)) or t in self]
        vectors = np.array([self._vector_of(terms[i]) for i in kept], np.float32)
        vectors = vectors.reshape(len(kept), self.vector_size)
        if pre_normalize:
            of_keys = np.array([is_key(terms[i]) for i in kept], bool)
            vectors[of_keys] = unit(vectors[of_keys])
        total = np.abs(factors[kept]).sum()
        mean: Floats = (factors[kept] @ vectors / (total or 1)).astype(np.float32)
        return unit(mean) if post_normalize else mean

    def _known(self, name: str, keys: Iterable[Key]) -> list[Key]:
        listed = key_list(name, keys)
        if not listed:
            raise ValueError(f"{name} is empty; give at least one key")
        known = [key for key in listed if self._keys.find(key) is not None]
        if not known:
            raise self._missing(listed[0])
        return known
