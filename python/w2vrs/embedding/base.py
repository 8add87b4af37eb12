"""The part of the public interface that Word2Vec and Doc2Vec share."""

from collections.abc import Iterable
from typing import Any

from w2vrs import _checks
from w2vrs._estimator import Estimator
from w2vrs._progress import is_shown
from w2vrs._saved import State
from w2vrs._training import Callback, check_callbacks
from w2vrs._types import FilePath, Floats, Key
from w2vrs.embedding.checkpoint import Checkpoint
from w2vrs.embedding.fitting import Fitting
from w2vrs.embedding.learned import Learned
from w2vrs.embedding.settings import Settings
from w2vrs.embedding.start import Start
from w2vrs.vectors import KeyedVectors
from w2vrs.vectors._table import missing_key


class EmbeddingModel(Estimator[Learned]):
    seed: int | None

    def _checked_settings(self, given: dict[str, Any]) -> Settings:
        raise NotImplementedError

    @property
    def wv(self) -> KeyedVectors:
        """The word vectors."""
        if not self._fitted.settings.has_word_vectors:
            raise _NoWordVectorsError("plain DBOW trains no word vectors; fit with dbow_words=True")
        return self._fitted.wv

    @property
    def theta_neg(self) -> Floats | None:
        """Negative sampling's output vectors, a row a word; `None` when not trained."""
        return self._fitted.theta_neg if self._fitted.settings.negative else None

    @property
    def theta_hs(self) -> Floats | None:
        """Hierarchical softmax's output vectors, a row an inner node; `None` when not trained."""
        return self._fitted.theta_hs if self._fitted.settings.hs else None

    @property
    def losses(self) -> list[float]:
        """For each epoch so far, the mean of -log σ(±x·θ) over a sample of its pairs."""
        return list(self._fitted.losses)

    def huffman(self, key: Key) -> tuple[list[int], list[int]]:
        """A word's code bits from the root down, and the rows of `theta_hs` that they belong to."""
        vocabulary = self._fitted.vocabulary
        if vocabulary.tree is None:
            raise ValueError("this model has no Huffman tree; fit it with hs=True")
        row = vocabulary.keys.find(key)
        if row is None:
            raise missing_key(key, vocabulary.keys)
        return vocabulary.tree.code_and_path(row)

    def _fitting(
        self,
        *,
        earlier: Learned | None = None,
        init: KeyedVectors | None = None,
        freeze: bool | Iterable[Key],
        callbacks: Iterable[Callback],
        checkpoint: FilePath | None = None,
    ) -> Fitting:
        """Checks all that can be checked before the corpus is read."""
        given = self.get_params()
        settings = self._checked_settings(given)
        _checks.workers(self.workers)
        is_shown(self.progress)
        for name, old in earlier.settings.layout.items() if earlier else ():
            if settings.layout[name] != old:
                raise ValueError(f"partial_fit cannot change {name}; set it back, or call fit")
        saved = (
            None if checkpoint is None else Checkpoint(checkpoint, self._kind, self._saved_params())
        )
        if saved and saved.resumed:
            settings = saved.resumed.settings  # They are the same, but for the draw of seed=None.

        def as_model(learned: Learned) -> EmbeddingModel:
            model = type(self)(**given)
            model._learned = learned
            return model

        start = Start(settings, init, freeze, earlier.vocabulary.keys if earlier else None)
        return Fitting(
            settings, earlier, start, check_callbacks(callbacks), saved, self.progress, as_model
        )

    def _learned_to_state(self, learned: Learned) -> State:
        return learned.to_state()

    def _learned_from_state(self, state: State) -> Learned:
        return Learned.from_state(state)


class _NoWordVectorsError(ValueError, AttributeError):
    """Also an `AttributeError`, so that `hasattr` and notebooks' inspection work."""
