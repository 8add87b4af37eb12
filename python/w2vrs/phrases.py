"""Words that belong together, such as "new york", found and joined into one token."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._core.corpus import Corpus
from w2vrs._core.phrases import PhraseTable
from w2vrs._corpus import CorpusLike, EncodedCorpus
from w2vrs._estimator import Estimator
from w2vrs._progress import progress_bar
from w2vrs._saved import State, key_arrays
from w2vrs._types import Key

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
    | {"with", "without"}
)


@dataclass(frozen=True)
class _Found:
    table: PhraseTable
    connector_count: int
    delimiter: str

    @cached_property
    def scores(self) -> dict[str, float]:
        # Two splits may spell one phrase ("new_york times", "new york_times"); the best stands.
        best: dict[str, float] = {}
        for phrase, score in sorted(self.table.scores(), key=lambda pair: -pair[1]):
            best.setdefault(phrase, score)
        return best


class Phrases(Estimator[_Found]):
    """Finds words that follow each other more often than chance would have it, and joins them.

    Args:
        min_count: a pair that is seen fewer times is no phrase
        threshold: a phrase scores above this; by default 10, or 0.5 for NPMI
        scoring: "default" is word2phrase's score; "npmi" is normalised pointwise mutual
            information, from -1 to 1
        delimiter: what goes between a phrase's words
        connector_words: words such as "of", which may stand inside a phrase but not at its ends
        passes: each joins pairs of what the one before it left, so two can join four words
        workers: threads; by default, every CPU that this process may use
        progress: whether to draw progress bars; by default, on a terminal or in a notebook
    """

    _kind = "Phrases"
    # `__getitem__` alone would make it look like a sequence.
    __iter__ = None

    min_count: int
    threshold: float | None
    scoring: str
    delimiter: str
    connector_words: Collection[Key]
    passes: int

    def __init__(
        self,
        *,
        min_count: int = 5,
        threshold: float | None = None,
        scoring: str = "default",
        delimiter: str = "_",
        connector_words: Collection[Key] = (),
        passes: int = 1,
        workers: int | None = None,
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
    ) -> Self:
        """Finds the corpus's phrases."""
        self._fit(corpus, encoding, errors)
        return self

    def transform(
        self, corpus: CorpusLike, *, encoding: str = "utf-8-sig", errors: str = "strict"
    ) -> EncodedCorpus:
        """The corpus with its phrases joined. Any `fit` takes it, and it iterates as lists."""
        table = self._fitted.table
        return EncodedCorpus(self._join(table, self._read(corpus, encoding, errors), 0))

    def fit_transform(
        self,
        corpus: CorpusLike,
        y: object = None,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
    ) -> EncodedCorpus:
        """`fit` then `transform`, on one reading."""
        ids, passes_applied = self._fit(corpus, encoding, errors)
        return EncodedCorpus(self._join(self._fitted.table, ids, passes_applied))

    def __getitem__(self, tokens: Iterable[Key]) -> list[Key]:
        """One sentence with its phrases joined."""
        table = self._fitted.table
        if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"phrases[...] takes a list of tokens, not {tokens!r:.60}; split the sentence, "
                "or look a phrase up in .scores"
            )
        try:
            return table.join_sentence(tokens if isinstance(tokens, list) else list(tokens))
        except TypeError as cause:
            raise TypeError(f"{cause}; for several sentences, call transform") from None

    @property
    def scores(self) -> dict[str, float]:
        """Every pass's phrases, each with its score, best first."""
        return self._fitted.scores

    def _fit(self, corpus: CorpusLike, encoding: str, errors: str) -> tuple[Corpus, int]:
        """Returns the corpus as the last pass saw it, and the number of passes that joined it."""
        rule, connectors = self._rule(), self._connectors()
        passes, workers = _checks.integer("passes", self.passes, 1), _checks.workers(self.workers)
        if not isinstance(self.delimiter, str):
            raise TypeError(f"delimiter must be a str, not {self.delimiter!r}")
        table = PhraseTable(connectors, len(connectors), self.delimiter, [])
        ids = self._read(corpus, encoding, errors)
        if not ids.has_pair(ids.keys()):
            raise ValueError(
                f"no sentence holds two words ({ids.token_count} tokens in {ids.item_count} "
                "sentences); give a sentence a line, with spaces between its words"
            )
        for number in range(passes):
            if number:
                ids = self._join(table, ids, number - 1)
            with progress_bar(self.progress, "counting pairs", "words", ids.id_count) as report:
                grown = table.grown(ids, rule, workers, report)
            if grown is None:
                break
            table = grown
        self._learned = _Found(table, len(connectors), self.delimiter)
        return ids, number

    def _join(self, table: PhraseTable, ids: Corpus, first_pass: int) -> Corpus:
        for number in range(first_pass, table.pass_count):
            with progress_bar(self.progress, "joining", "words", ids.id_count) as report:
                ids = table.join(number, ids, _checks.workers(self.workers), report)
        return ids

    def _rule(self) -> tuple[bool, int, float]:
        npmi = _checks.choice("scoring", self.scoring, ("default", "npmi")) == "npmi"
        if self.threshold is None:
            threshold = 0.5 if npmi else 10.0
        elif npmi:
            threshold = _checks.real('with scoring="npmi", threshold', self.threshold, -1, 1)
        else:
            threshold = _checks.real("threshold", self.threshold, 0)
        return npmi, _checks.integer("min_count", self.min_count, 0), threshold

    def _connectors(self) -> Keys:
        words = self.connector_words
        if isinstance(words, str | bytes) or not isinstance(words, Collection):
            raise TypeError(f"connector_words must be a list or a set of words, not {words!r:.60}")
        try:
            # Sorted, since a set's order would make the saved file differ from run to run.
            return Keys(sorted(set(words), key=str))
        except TypeError as cause:
            raise TypeError(f"connector_words: {cause}") from None

    def _learned_to_state(self, learned: _Found) -> State:
        arrays = key_arrays("words", learned.table.words())
        for number, (ids, scores) in enumerate(learned.table.passes()):
            arrays |= {f"pass{number}.words": ids, f"pass{number}.scores": scores}
        meta: dict[str, Any] = {
            "connectors": learned.connector_count,
            "delimiter": learned.delimiter,
            "passes": learned.table.pass_count,
        }
        return State(meta, arrays)

    def _learned_from_state(self, state: State) -> _Found:
        passes = [
            (
                state.array(f"pass{number}.words", np.uint32, None),
                state.array(f"pass{number}.scores", np.float64, None),
            )
            for number in range(state.meta["passes"])
        ]
        connectors, delimiter = state.meta["connectors"], state.meta["delimiter"]
        table = PhraseTable(state.keys("words"), connectors, delimiter, passes)
        return _Found(table, connectors, delimiter)
