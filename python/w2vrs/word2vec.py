"""CBOW and skip-gram."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from w2vrs import _checks
from w2vrs._core.training import log_probabilities, mean_vectors
from w2vrs._corpus import CorpusLike, EncodedCorpus, one_sentence
from w2vrs._progress import progress_bar
from w2vrs._ranking import likeliest
from w2vrs._training import Callback
from w2vrs._types import FilePath, Floats, Key
from w2vrs.embedding.base import EmbeddingModel
from w2vrs.embedding.settings import Settings, checked_settings
from w2vrs.embedding.text import LocalText
from w2vrs.vectors import KeyedVectors

if TYPE_CHECKING:
    from distributed import Client


class Word2Vec(EmbeddingModel):
    """Word vectors, by CBOW or skip-gram, with negative sampling, hierarchical softmax or both.

    Args:
        sg: skip-gram, else CBOW
        hs: train with hierarchical softmax
        negative: negatives a step: by default 5, or 0 with hs. Giving both trains both
        ns_exponent: negatives are drawn by count to this power
        share_negatives: skip-gram's context words may share a draw of negatives
        cbow_mean: CBOW's input is the context's mean, else its sum
        vector_size: the length of a vector
        epochs: passes over the corpus
        window: the context's reach on each side, or (left, right)
        shrink_windows: each position draws its reach from 1 to window
        alpha: the starting rate: by default 0.025 for skip-gram and 0.05 for CBOW
        min_alpha: the rate falls linearly to this
        min_count: rarer words are dropped
        sample: words with more than about this share of the tokens are subsampled; 0 turns it off
        max_final_vocab: keep only this many of the most frequent words
        workers: threads; by default, every CPU that this process may use
        seed: with one worker, it fixes the result; None takes a fresh one
        deterministic: the seed fixes the result at any number of workers
        progress: whether to draw progress bars; by default, on a terminal or in a notebook
    """

    _kind = "Word2Vec"

    def __init__(
        self,
        *,
        sg: bool = False,
        hs: bool = False,
        negative: int | None = None,
        ns_exponent: float = 0.75,
        share_negatives: bool = True,
        cbow_mean: bool = True,
        vector_size: int = 100,
        epochs: int = 5,
        window: int | tuple[int, int] = 5,
        shrink_windows: bool = True,
        alpha: float | None = None,
        min_alpha: float = 0.0001,
        min_count: int = 5,
        sample: float = 1e-3,
        max_final_vocab: int | None = None,
        workers: int | None = None,
        seed: int | None = 1,
        deterministic: bool = False,
        progress: bool | None = None,
    ) -> None:
        self._store_keywords(locals())

    def fit(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        init: KeyedVectors | None = None,
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
        checkpoint: FilePath | None = None,
        client: "Client | None" = None,  # noqa: UP037 (inspect.signature would evaluate it)
    ) -> Self:
        """Trains from nothing.

        Args:
            encoding: the corpus files' encoding, as in open
            errors: what to do with bytes that are not in it, as in open
            init: the corpus's words that it has start from a copy of its vectors
            freeze: True holds those words' vectors still; or the keys to hold still
            callbacks: each is called after each epoch with an Epoch; a true result stops it
            checkpoint: a file that is written after each epoch, from which the same call resumes
            client: a Dask client to train on
        """
        fitting = self._fitting(
            init=init, freeze=freeze, callbacks=callbacks, checkpoint=checkpoint
        )
        if client is None:
            self._learned = fitting.run(self._text(corpus, encoding, errors))
            return self
        from w2vrs.cluster import cluster_text  # Dask is an extra.

        how = self.workers, fitting.settings.deterministic
        with cluster_text(client, corpus, encoding, errors, *how) as text:
            self._learned = fitting.run(text)
        return self

    def partial_fit(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
    ) -> Self:
        """Trains `epochs` more passes, from `alpha` down again, and appends the new words.

        `freeze=True` holds the words that the model already has.
        """
        fitting = self._fitting(earlier=self._learned, freeze=freeze, callbacks=callbacks)
        self._learned = fitting.run(self._text(corpus, encoding, errors))
        return self

    def transform(
        self, corpus: CorpusLike, *, encoding: str = "utf-8-sig", errors: str = "strict"
    ) -> Floats:
        """For each sentence, the mean of its known words' vectors, or zeros."""
        wv, workers = self.wv, _checks.workers(self.workers)
        ids = self._read_known(corpus, encoding, errors, wv._keys)
        with progress_bar(self.progress, "averaging", "words", ids.id_count) as report:
            return mean_vectors(ids, (wv._keys, wv.vectors), workers, report)

    def fit_transform(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        init: KeyedVectors | None = None,
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
        checkpoint: FilePath | None = None,
    ) -> Floats:
        """`fit` and then `transform`, on one reading of the corpus, and so on this machine."""
        fitting = self._fitting(
            init=init, freeze=freeze, callbacks=callbacks, checkpoint=checkpoint
        )
        once = EncodedCorpus(self._read(corpus, encoding, errors))
        self._learned = fitting.run(self._text(once, encoding, errors))
        return self.transform(once)

    def score(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
    ) -> NDArray[np.float64]:
        """For each sentence, the sum of log p(word given x) over full windows. It needs `hs`."""
        learned, workers = self._fitted, _checks.workers(self.workers)
        tree, words = learned.vocabulary.tree, (learned.wv._keys, learned.word_vectors)
        if tree is None:
            raise ValueError("only hierarchical softmax gives probabilities; fit with hs=True")
        ids = self._read_known(corpus, encoding, errors, words[0])
        with progress_bar(self.progress, "scoring", "words", ids.id_count) as report:
            return log_probabilities(
                ids, words, tree, learned.theta_hs, learned.settings, workers, report
            )

    def predict_output_word(
        self, context: str | Iterable[Key], topn: int | None = 10
    ) -> list[tuple[Key, float]]:
        """The likeliest centre words for a context, with their probabilities.

        Unknown context words are left out. With negative sampling the probabilities are a softmax
        over `theta_neg`; otherwise they are those of the Huffman tree.
        """
        learned = self._fitted
        wv, tree = learned.wv, learned.vocabulary.tree
        count = None if topn is None else _checks.integer("topn", topn, 0)
        keys = one_sentence("context", context)
        if not keys:
            raise ValueError("the context is empty; pass the words around the one to predict")
        rows = learned.word_vectors[wv._rows("context", [key for key in keys if key in wv] or keys)]
        x = rows.sum(axis=0) if learned.settings.architecture == "sum" else rows.mean(axis=0)
        if tree is None or learned.settings.negative:
            logits = learned.theta_neg @ x
        else:
            logits = tree.log_probabilities(learned.theta_hs @ x)
        return likeliest(wv._keys, np.exp(logits - logits.max()), count)

    def _text(self, corpus: CorpusLike, encoding: str, errors: str) -> LocalText:
        ids = self._read(corpus, encoding, errors).without_empty_items()
        return LocalText(ids, _checks.workers(self.workers))

    def _checked_settings(self, given: dict[str, Any]) -> Settings:
        is_mean = _checks.flag("cbow_mean", given["cbow_mean"])
        if _checks.flag("sg", given["sg"]):
            return checked_settings(given, "skip-gram", alpha=0.025, sample=1e-3)
        return checked_settings(given, "mean" if is_mean else "sum", alpha=0.05, sample=1e-3)
