"""Vectors for new documents, from a padded copy of the weights that is kept between calls."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._core.training import Model, Source, Weights
from w2vrs._progress import Report
from w2vrs._types import Floats
from w2vrs.embedding.learned import Learned, no_counts
from w2vrs.embedding.settings import Settings


class _Copy:
    def __init__(self, learned: Learned) -> None:
        counts, words = learned.vocabulary.counts, learned.word_vectors
        model = Model(learned.settings, learned.vocabulary.tree, counts, counts, no_counts(), 1)
        self.weights = Weights(model, [words, words[:0], learned.theta_neg, learned.theta_hs])
        self._hashes = _row_hashes(words)

    def is_current(self, learned: Learned, needed: Keys) -> bool:
        """Users change `wv.vectors`. Checking every row would cost more than a short document."""
        rows = learned.wv._keys.find_all(needed)
        rows = rows[rows >= 0]
        return np.array_equal(_row_hashes(learned.word_vectors[rows]), self._hashes[rows])


_COPIES: WeakKeyDictionary[Learned, _Copy] = WeakKeyDictionary()


def infer(
    learned: Learned, ids: Corpus, schedule: Settings, workers: int, report: Report | None
) -> Floats:
    copy = _COPIES.get(learned)
    if copy is None or not copy.is_current(learned, ids.keys()):
        copy = _COPIES[learned] = _Copy(learned)
    return copy.weights.infer(Source(ids, learned.vocabulary.keys), schedule, workers, report)


def _row_hashes(rows: Floats) -> NDArray[np.uint64]:
    """Each row's bits as a polynomial at an odd number, so that any one changed value shows."""
    powers = np.full(rows.shape[1], 0x9E3779B97F4A7C15, np.uint64).cumprod()
    hashes: NDArray[np.uint64] = np.einsum("ij,j->i", rows.view(np.uint32), powers)
    return hashes
