"""The neural language model of Bengio et al. (2003)."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vrs import _checks
from w2vrs._core.corpus import Corpus
from w2vrs._core.nnlm import Network, Trainer
from w2vrs._corpus import CorpusLike, one_sentence
from w2vrs._estimator import Estimator
from w2vrs._progress import progress_bar
from w2vrs._ranking import likeliest
from w2vrs._saved import State, key_arrays
from w2vrs._training import Callback, Epoch, check_callbacks
from w2vrs._types import Floats, Key
from w2vrs.vectors import KeyedVectors

_MAX_ORDER = 256
_MAX_SIZE = 65_536
_MAX_DRAWS = 1 << 20
_ARRAYS = ("vectors", "hidden", "hidden_bias", "output", "output_bias")


@dataclass(frozen=True)
class _Shape:
    order: int
    vector_size: int
    hidden_size: int
    direct: bool

    def of_arrays(self, words: int) -> list[tuple[int, ...]]:
        """The shapes of `_ARRAYS`. With direct connections, `output` reads z and then x."""
        inputs, hidden = (self.order - 1) * self.vector_size, self.hidden_size
        features = hidden + inputs * self.direct
        return [(words, self.vector_size), (hidden, inputs), (hidden,), (words, features), (words,)]


@dataclass(frozen=True)
class _Settings:
    shape: _Shape
    is_sampled: bool
    negative: int
    ns_exponent: float
    epochs: int
    patience: int
    batch_size: int | None
    alpha: float
    dropout: float
    weight_decay: float
    min_count: int
    max_final_vocab: int | None
    workers: int
    seed: int


@dataclass
class _Learned:
    shape: _Shape
    wv: KeyedVectors
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    losses: list[float]
    valid_perplexities: list[float]

    @property
    def arrays(self) -> list[Floats]:
        vectors = _checks.unresized("wv", self.wv.vectors, self.shape.vector_size)
        return [vectors, self.hidden, self.hidden_bias, self.output, self.output_bias]

    @property
    def network(self) -> Network:
        return Network(self.wv._keys, self.shape, self.arrays)

    @cached_property
    def output_parts(self) -> tuple[Floats, Floats | None]:
        """The maps from z and from x."""
        if not self.shape.direct:
            return self.output, None
        parts = [part.copy() for part in np.hsplit(self.output, [self.shape.hidden_size])]
        for part in parts:
            part.flags.writeable = False  # A change to a copy would not reach the model.
        return parts[0], parts[1]


class NNLM(Estimator[_Learned]):
    """A feed-forward language model: it predicts each word from the few before it.

    x is those words' vectors end to end, z = tanh(Wx + p), and softmax(Uz + q) is the next word's
    distribution. `</s>` pads a sentence's start and is predicted at its end, and `<unk>` stands for
    every word outside the vocabulary.

    Args:
        order: the n of the n-grams: a word is predicted from the order - 1 before it
        vector_size: the length of a word's vector
        hidden_size: the number of tanh units
        direct: add a linear map from the word vectors straight to the output
        softmax: "full", or "sampled" to train on a sample of the outputs, which is far faster
        negative: with the sampled softmax, the words drawn for each batch
        ns_exponent: those words are drawn by count to this power, from 0 to 1
        epochs: passes over the corpus
        patience: with a validation corpus, stop after this many epochs without a new best
        batch_size: predictions a step; by default 512, or fewer for a small corpus
        alpha: the learning rate, which falls linearly to 0
        dropout: the share of x and z that is zeroed in training
        weight_decay: at the starting rate, weights shrink by exp(-weight_decay) an epoch
        min_count: rarer words become <unk>
        max_final_vocab: keep only this many of the most frequent words, beside <unk> and </s>
        workers: threads; by default, every CPU that this process may use
        seed: with a given number of workers, it fixes the result; None takes a fresh one
        progress: whether to draw progress bars; by default, on a terminal or in a notebook
    """

    _kind = "NNLM"

    def __init__(
        self,
        *,
        order: int = 5,
        vector_size: int = 100,
        hidden_size: int = 200,
        direct: bool = False,
        softmax: str = "full",
        negative: int = 512,
        ns_exponent: float = 0.75,
        epochs: int = 8,
        patience: int = 2,
        batch_size: int | None = None,
        alpha: float = 0.005,
        dropout: float = 0.2,
        weight_decay: float = 1.0,
        min_count: int = 2,
        max_final_vocab: int | None = None,
        workers: int | None = None,
        seed: int | None = 1,
        progress: bool | None = None,
    ) -> None:
        self._store_keywords(locals())

    def fit(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        valid: CorpusLike | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        callbacks: Iterable[Callback] = (),
    ) -> Self:
        """Trains from nothing.

        With a `valid` corpus, it keeps the epoch with the lowest perplexity on that, and stops
        after `patience` epochs without a lower one. Each callback is called after each epoch with
        an `Epoch`, and a true result stops the training.
        """
        settings, callbacks = self._checked_settings(), check_callbacks(callbacks)
        ids = self._read(corpus, encoding, errors)
        held_out = None if valid is None else self._read_known(valid, encoding, errors, ids.keys())
        if held_out is not None and not held_out.token_count:
            raise ValueError("valid has no words; pass some held-out text, or leave valid out")
        self._learned = self._train(ids, held_out, settings, callbacks)
        return self

    def score(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
    ) -> NDArray[np.float64]:
        """The natural-log probability of each sentence, its end included."""
        return self._score(corpus, encoding, errors)[0]

    def perplexity(
        self, corpus: CorpusLike, *, encoding: str = "utf-8-sig", errors: str = "strict"
    ) -> float:
        """exp of the mean loss over every word and every sentence's end, blank lines aside."""
        return _perplexity(self._score(corpus, encoding, errors)[1])

    def predict_next(
        self, context: str | Iterable[Key] = (), topn: int | None = 10
    ) -> list[tuple[Key, float]]:
        """The likeliest words to follow `context`, a sentence so far, with their probabilities."""
        count = None if topn is None else _checks.integer("topn", topn, 0)
        chances = self._fitted.network.next_word_chances(one_sentence("context", context))
        return likeliest(self.wv._keys, chances, count)

    def generate(
        self,
        prompt: str | Iterable[Key] = (),
        max_words: int = 50,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> list[Key]:
        """Draws the words that follow `prompt`, up to the sentence's end or `max_words`.

        A lower `temperature` favours likely words, and 0 takes the likeliest.
        """
        rows = self._fitted.network.generate(
            one_sentence("prompt", prompt),
            _checks.integer("max_words", max_words, 0),
            _checks.real("temperature", temperature, 0),
            _checks.seed(seed),
        )
        return [self.wv._keys.key(row) for row in rows]

    @property
    def wv(self) -> KeyedVectors:
        """The word vectors, with `<unk>` and `</s>`. The output layer's rows are in their order."""
        return self._fitted.wv

    @property
    def hidden_weights(self) -> Floats:
        """W: a row for each hidden unit, with the columns of the oldest context word first."""
        return self._fitted.hidden

    @property
    def hidden_bias(self) -> Floats:
        """p: a value for each hidden unit."""
        return self._fitted.hidden_bias

    @property
    def output_weights(self) -> Floats:
        """U: a row for each word."""
        return self._fitted.output_parts[0]

    @property
    def output_bias(self) -> Floats:
        """q: a value for each word."""
        return self._fitted.output_bias

    @property
    def direct_weights(self) -> Floats | None:
        """With `direct=True`, the map from x to the output: a row for each word."""
        return self._fitted.output_parts[1]

    @property
    def losses(self) -> list[float]:
        """Each epoch's mean training loss, under dropout and over the softmax that was trained."""
        return list(self._fitted.losses)

    @property
    def valid_perplexities(self) -> list[float]:
        """The perplexity on `valid` after each epoch; empty without it."""
        return list(self._fitted.valid_perplexities)

    def _checked_settings(self) -> _Settings:
        given = self.get_params()

        def size(name: str, least: int, most: int = 2**63 - 1) -> int:
            return _checks.integer(name, given[name], least, most)

        def size_or_none(name: str, most: int = 2**63 - 1) -> int | None:
            return None if given[name] is None else size(name, 1, most)

        return _Settings(
            shape=_Shape(
                size("order", 2, _MAX_ORDER),
                size("vector_size", 1, _MAX_SIZE),
                size("hidden_size", 1, _MAX_SIZE),
                _checks.flag("direct", given["direct"]),
            ),
            is_sampled=_checks.choice("softmax", given["softmax"], ["full", "sampled"]) != "full",
            negative=size("negative", 1, _MAX_DRAWS),
            ns_exponent=_checks.real("ns_exponent", given["ns_exponent"], 0, 1),
            epochs=size("epochs", 1),
            patience=size("patience", 1),
            batch_size=size_or_none("batch_size", _MAX_SIZE),
            alpha=_checks.positive("alpha", given["alpha"]),
            dropout=_checks.real("dropout", given["dropout"], 0, 0.99),
            weight_decay=_checks.real("weight_decay", given["weight_decay"], 0, 10),
            min_count=size("min_count", 0),
            max_final_vocab=size_or_none("max_final_vocab"),
            workers=_checks.workers(self.workers),
            seed=_checks.seed(given["seed"]),
        )

    def _train(
        self,
        ids: Corpus,
        valid: Corpus | None,
        settings: _Settings,
        callbacks: tuple[Callback, ...],
    ) -> _Learned:
        trainer = Trainer(ids, settings)
        keys, counts, keywords = trainer.keys(), trainer.counts(), self.get_params()
        losses: list[float] = []
        perplexities: list[float] = []

        def learned_from(flat: list[Floats]) -> _Learned:
            shapes = settings.shape.of_arrays(len(keys))
            vectors, w, p, u, q = (a.reshape(s) for a, s in zip(flat, shapes, strict=True))
            wv = KeyedVectors(keys, vectors, counts)
            return _Learned(settings.shape, wv, w, p, u, q, losses[:], perplexities[:])

        def snapshot() -> NNLM:
            model = type(self)(**keywords)
            model._learned = learned_from(trainer.copy_weights())
            return model

        best, best_number, total = None, 0, settings.epochs * int(counts.sum())
        with progress_bar(self.progress, "training", "words", total) as report:
            for number in range(1, settings.epochs + 1):
                losses.append(trainer.train_epoch(report))
                if valid is not None:
                    latest = learned_from(trainer.copy_weights())
                    _, loss = latest.network.score(valid, settings.workers, None)
                    perplexities.append(_perplexity(loss))
                    if best is None or perplexities[-1] < perplexities[best_number - 1]:
                        best, best_number = latest, number
                    del latest
                is_stale = best is not None and number - best_number >= settings.patience
                if Epoch(number, losses[-1], snapshot).announce(callbacks) or is_stale:
                    break
        kept = best or learned_from(trainer.take_weights())
        return dataclasses.replace(kept, losses=losses, valid_perplexities=perplexities)

    def _score(
        self, corpus: CorpusLike, encoding: str, errors: str
    ) -> tuple[NDArray[np.float64], float | None]:
        learned = self._fitted
        ids = self._read_known(corpus, encoding, errors, learned.wv._keys)
        with progress_bar(self.progress, "scoring", "words", ids.id_count) as report:
            return learned.network.score(ids, _checks.workers(self.workers), report)

    def _learned_to_state(self, learned: _Learned) -> State:
        meta = {
            "shape": dataclasses.asdict(learned.shape),
            "losses": learned.losses,
            "valid_perplexities": learned.valid_perplexities,
        }
        arrays = key_arrays("keys", learned.wv._keys)
        if learned.wv.counts is not None:
            arrays["counts"] = learned.wv.counts
        return State(meta, arrays | dict(zip(_ARRAYS, learned.arrays, strict=True)))

    def _learned_from_state(self, state: State) -> _Learned:
        shape, keys = _Shape(**state.meta["shape"]), state.keys("keys")
        shapes = zip(_ARRAYS, shape.of_arrays(len(keys)), strict=True)
        vectors, w, p, u, q = (state.array(name, np.float32, *size) for name, size in shapes)
        wv = KeyedVectors(keys, vectors, state.arrays.get("counts"))
        history = state.meta["losses"], state.meta["valid_perplexities"]
        return _Learned(shape, wv, w, p, u, q, *history)


def _perplexity(mean_loss: float | None) -> float:
    if mean_loss is None:
        raise ValueError("the corpus has no words, so it has no perplexity; pass some text")
    return float(np.exp(mean_loss))
