"""Paragraph vectors (Le and Mikolov 2014)."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

from w2vrs import _checks
from w2vrs._corpus import CorpusLike, EncodedCorpus, one_sentence
from w2vrs._progress import progress_bar
from w2vrs._training import Callback
from w2vrs._types import FilePath, Floats, Key
from w2vrs.embedding.base import EmbeddingModel
from w2vrs.embedding.fitting import Fitting
from w2vrs.embedding.inference import infer
from w2vrs.embedding.learned import Documents
from w2vrs.embedding.settings import Settings, checked_settings
from w2vrs.embedding.tagging import TaggedDocument, read_tagged, without_tags
from w2vrs.embedding.text import LocalText
from w2vrs.vectors import KeyedVectors

__all__ = ["Doc2Vec", "TaggedDocument"]

# The default for each architecture. docs/doc2vec.md has the measurements.
_ALPHAS = {"mean": 0.05, "sum": 0.025, "concatenate": 0.025, "dbow": 0.05, "dbow-words": 0.05}


class Doc2Vec(EmbeddingModel):
    """Document vectors, by PV-DM or DBOW, with negative sampling, hierarchical softmax or both.

    Args:
        dm: PV-DM, in which the document's vector joins CBOW's context; else DBOW
        dm_mean: PV-DM's input is the mean of those vectors, else their sum
        dm_concat: PV-DM's input is those vectors end to end
        dbow_words: DBOW also trains word vectors, by skip-gram
        hs: train with hierarchical softmax
        negative: negatives a step: by default 5, or 0 with hs. Giving both trains both
        ns_exponent: negatives are drawn by count to this power
        share_negatives: in DBOW, neighbouring words may share a draw of negatives
        vector_size: the length of a vector
        epochs: passes over the corpus, and over a document in inference
        window: the context's reach on each side, or (left, right)
        shrink_windows: each position draws its reach from 1 to window, but with dm_concat
        alpha: the starting rate; by default, one that suits the variant
        min_alpha: the rate falls linearly to this
        min_count: rarer words are dropped
        sample: words with more than about this share of the tokens are subsampled; 0 turns it
            off; by default 1e-4, or more under a million tokens
        max_final_vocab: keep only this many of the most frequent words
        workers: threads; by default, every CPU that this process may use
        seed: it fixes inference, and training with one worker; None takes a fresh one
        deterministic: the seed fixes training at any number of workers
        progress: whether to draw progress bars; by default, on a terminal or in a notebook
    """

    _kind = "Doc2Vec"

    def __init__(
        self,
        *,
        dm: bool = True,
        dm_mean: bool = True,
        dm_concat: bool = False,
        dbow_words: bool = False,
        hs: bool = False,
        negative: int | None = None,
        ns_exponent: float = 0.75,
        share_negatives: bool = True,
        vector_size: int = 100,
        epochs: int = 20,
        window: int | tuple[int, int] = 5,
        shrink_windows: bool = True,
        alpha: float | None = None,
        min_alpha: float = 0.0001,
        min_count: int = 5,
        sample: float | None = None,
        max_final_vocab: int | None = None,
        workers: int | None = None,
        seed: int | None = 1,
        deterministic: bool = False,
        progress: bool | None = None,
    ) -> None:
        self._store_keywords(locals())

    @property
    def dv(self) -> KeyedVectors:
        """The documents' vectors, by tag, in order of first appearance."""
        return self._fitted.dv

    def fit(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        tags: Iterable[Key | Iterable[Key]] | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        init: KeyedVectors | None = None,
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Trains from nothing. Each sentence is a document, an empty one too.

        `tags` holds a key or a list of keys for each document; by default, its position. Items
        with `.words` and `.tags` bring their own. The other keywords are `Word2Vec.fit`'s.
        """
        fitting = self._fitting(
            init=init, freeze=freeze, callbacks=callbacks, checkpoint=checkpoint
        )
        self._train(fitting, corpus, tags, encoding, errors)
        return self

    def partial_fit(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        tags: Iterable[Key | Iterable[Key]] | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
    ) -> Self:
        """Trains `epochs` more passes, and appends tags and words. Default tags go on counting."""
        fitting = self._fitting(earlier=self._learned, freeze=freeze, callbacks=callbacks)
        self._train(fitting, corpus, tags, encoding, errors)
        return self

    def transform(
        self,
        corpus: CorpusLike,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
    ) -> Floats:
        """Infers a vector for each document; zeros for one with no known word.

        A vector depends only on the model, the document and the seed. The rates and the epochs
        default to the model's.
        """
        learned, workers = self._fitted, _checks.workers(self.workers)
        schedule = self._schedule(alpha=alpha, min_alpha=min_alpha, epochs=epochs)
        ids = self._read_known(without_tags(corpus), encoding, errors, learned.vocabulary.keys)
        with progress_bar(self.progress, "inferring", "words", ids.id_count) as report:
            return infer(learned, ids, schedule, workers, report)

    def infer_vector(
        self,
        doc_words: Iterable[Key] | str | TaggedDocument,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """`transform` for one document: its tokens, or a string that is split at white space."""
        tokens = one_sentence("doc_words", getattr(doc_words, "words", doc_words))
        vector: Floats = self.transform([tokens], alpha, min_alpha, epochs)[0]
        return vector

    def fit_transform(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        tags: Iterable[Key | Iterable[Key]] | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        freeze: bool | Iterable[Key] = False,
        callbacks: Iterable[Callback] = (),
        init: KeyedVectors | None = None,
        checkpoint: FilePath | None = None,
    ) -> Floats:
        """`fit` and then `transform`, on one reading of the corpus."""
        fitting = self._fitting(
            init=init, freeze=freeze, callbacks=callbacks, checkpoint=checkpoint
        )
        return self.transform(self._train(fitting, corpus, tags, encoding, errors))

    def _train(
        self,
        fitting: Fitting,
        corpus: CorpusLike,
        tags: Iterable[Any] | None,
        encoding: str,
        errors: str,
    ) -> EncodedCorpus:
        earlier = fitting.earlier.documents if fitting.earlier else Documents()
        ids, tagged = read_tagged(
            corpus, tags, earlier, lambda words: self._read(words, encoding, errors)
        )
        self._learned = fitting.run(LocalText(ids, _checks.workers(self.workers), tagged))
        return EncodedCorpus(ids)

    def _schedule(self, **overrides: float | None) -> Settings:
        """The fitted settings, with the rates, the epochs and the seed that are given or set."""
        given, current = dataclasses.asdict(self._fitted.settings), self.get_params()
        for name in ("seed", *overrides):
            choices = overrides.get(name), current[name], given[name]
            given[name] = next(choice for choice in choices if choice is not None)
        return checked_settings(given, given["architecture"], alpha=0)

    def _checked_settings(self, given: dict[str, Any]) -> Settings:
        dm, mean, concat, words = (
            _checks.flag(name, given[name]) for name in ("dm", "dm_mean", "dm_concat", "dbow_words")
        )
        if dm:
            architecture = "concatenate" if concat else "mean" if mean else "sum"
        else:
            architecture = "dbow-words" if words else "dbow"
        return checked_settings(given, architecture, alpha=_ALPHAS[architecture])
