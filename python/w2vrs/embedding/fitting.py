"""The epoch loop: from a read corpus, and what was learned before, to what is learned after."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from w2vrs._core import Keys
from w2vrs._core.training import Weights
from w2vrs._progress import Report, progress_bar
from w2vrs._saved import Saved
from w2vrs._training import Callback, Epoch
from w2vrs._types import Counts
from w2vrs.embedding.checkpoint import Checkpoint
from w2vrs.embedding.learned import Documents, Learned, Vocabulary
from w2vrs.embedding.settings import Settings
from w2vrs.embedding.start import Start
from w2vrs.embedding.text import Plan, Text

# While θ is 0, every pair's loss is this.
_UNTRAINED_LOSS = math.log(2)


@dataclass(frozen=True)
class Fitting:
    """One call of `fit` or `partial_fit`, with its arguments checked."""

    settings: Settings
    earlier: Learned | None
    start: Start
    callbacks: Sequence[Callback]
    checkpoint: Checkpoint | None
    progress: bool | None
    as_model: Callable[[Learned], Saved]

    def run(self, text: Text) -> Learned:
        vocabulary = self._vocabulary(text)
        plan = self._plan(text, vocabulary)
        documents = self._documents(text, plan.document_counts)
        first_rows = self.start.rows(vocabulary.keys)
        resumed = None
        if self.checkpoint:
            starts = [*first_rows[0], plan.frozen, *text.tags.to_parts()]
            self.checkpoint.bind(text.fingerprint(), starts)
            resumed, self.checkpoint.resumed = self.checkpoint.resumed, None
        origin, model = resumed or self.earlier, plan.model()
        weights = Weights(model, origin.matrices if origin else [])
        if not resumed:
            weights.set_rows(first_rows)
        losses = list(origin.losses) if origin else []
        epochs = range(len(losses) if resumed else 0, self.settings.epochs)
        has_trained = resumed is not None
        del origin, resumed, first_rows

        def learned(weights: Weights) -> Learned:
            return Learned(self.settings, vocabulary, documents, weights.take(), list(losses))

        def snapshot() -> Saved:
            return self.as_model(learned(weights.copy()))

        train_epoch, tokens = text.trainer(plan, model), int(text.words[1].sum())
        with progress_bar(
            self.progress, "training", "words", epochs.stop * tokens, epochs.start * tokens
        ) as bar:
            report = bar and partial(_report_words, bar, tokens / max(1, text.id_count))
            for epoch in epochs:
                loss = train_epoch(weights, epoch, report)
                has_trained |= loss is not None
                # An epoch without a pair leaves the model, and so its loss, as it was.
                losses.append(
                    loss if loss is not None else losses[-1] if losses else _UNTRAINED_LOSS
                )
                if self.checkpoint:
                    self.checkpoint.write(snapshot())
                if Epoch(epoch + 1, losses[-1], snapshot).announce(self.callbacks):
                    break
        if tokens and not has_trained:
            warnings.warn(self._why_untrained(text, vocabulary.keys), stacklevel=3)
        return learned(weights)

    def _why_untrained(self, text: Text, known: Keys) -> str:
        had_work = text.document_counts(known).any() if text.tags else text.has_pair(known)
        if had_work and self.settings.sample:
            cause = f"sample={self.settings.sample} left too few words; on little text, set it to 0"
        else:
            cause = (
                "no sentence holds enough known words; pass a list of sentences, or lower "
                f"min_count={self.settings.min_count}"
            )
        return f"nothing was trained, so new vectors mean nothing: {cause}"

    def _vocabulary(self, text: Text) -> Vocabulary:
        if self.earlier:
            return self.earlier.vocabulary.grown(text.words, self.settings)
        needs_pairs = not text.tags and len(text.words[0]) > 0
        if needs_pairs and not text.has_pair(text.words[0]):
            raise ValueError(
                f"no sentence holds two words (the first is {text.words[0].key(0)!r:.60}), so "
                "there is nothing to learn; put a sentence on each line, with spaces between words"
            )
        vocabulary = Vocabulary().grown(text.words, self.settings)
        if needs_pairs and not text.has_pair(vocabulary.keys):
            raise ValueError(
                f"no sentence holds two words of the {len(vocabulary.keys)} that are kept, so "
                f"there is nothing to learn; lower min_count={self.settings.min_count}"
            )
        return vocabulary

    def _plan(self, text: Text, vocabulary: Vocabulary) -> Plan:
        settings, corpus_counts = self.settings, vocabulary.counts.copy()
        if self.earlier:
            old_counts = self.earlier.vocabulary.counts
            corpus_counts[: len(old_counts)] -= old_counts
            # Or every call would repeat the first one's draws.
            settings = dataclasses.replace(
                settings, seed=(settings.seed + (len(self.earlier.losses) << 32)) % 2**64
            )
        return Plan(
            settings,
            vocabulary.keys,
            vocabulary.tree,
            vocabulary.counts,
            corpus_counts,
            text.document_counts(vocabulary.keys),
            text.item_count,
            self.start.frozen(vocabulary.keys),
        )

    def _documents(self, text: Text, counts: Counts) -> Documents:
        earlier = self.earlier.documents if self.earlier else Documents()
        counts = counts + np.pad(earlier.counts, (0, len(counts) - len(earlier.counts)))
        return Documents(text.tags, counts, earlier.total + text.item_count)


def _report_words(bar: Report, words_an_id: float, ids: int, loss: float | None = None) -> None:
    bar(int(ids * words_an_id), loss)
