"""Scoring vectors on analogy questions and on word pairs that people have rated."""

from collections.abc import Callable
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from w2vrs import _checks
from w2vrs._core import vectors as core
from w2vrs._core.vectors import unit
from w2vrs._progress import progress_bar
from w2vrs._types import FilePath
from w2vrs.vectors._sets import read_analogies, read_pairs
from w2vrs.vectors._table import Table

# gensim looks this far for an answer that is no other spelling of a word in the question.
_ANSWERS_LOOKED_AT = 5


@dataclass(frozen=True)
class SectionScore:
    """`accuracy` is `correct / answered`, or `None` where every question was skipped."""

    accuracy: float | None
    correct: int
    answered: int
    skipped: int


@dataclass(frozen=True)
class AnalogyScores:
    """`skipped` counts the questions with an unknown word. `sections` is by name."""

    accuracy: float
    correct: int
    answered: int
    skipped: int
    sections: dict[str, SectionScore]


@dataclass(frozen=True)
class PairScores:
    """Correlations of cosines with ratings. `skipped` counts the pairs with an unknown word."""

    spearman: float
    pearson: float
    answered: int
    skipped: int


class _Spellings:
    """Finds the first row for a word of a set, among the first `count` rows."""

    def __init__(self, table: Table, restrict_vocab: int | None, case_insensitive: bool) -> None:
        self.count = table._restricted(restrict_vocab)
        is_folded = _checks.flag("case_insensitive", case_insensitive)
        self._fold: Callable[[str], str] = str.upper if is_folded else str
        self._key = table._keys.key
        backwards = range(self.count - 1, -1, -1)
        words = map(self._fold, map(str, map(self._key, backwards)))
        self._rows = dict(zip(words, backwards, strict=True))

    def _row(self, word: str) -> int:
        row = self._rows.get(self._fold(word))
        # Some editors save an accent apart from its letter.
        return self._rows.get(self._fold(normalize("NFC", word)), -1) if row is None else row

    def rows(self, words: list[str], width: int) -> NDArray[np.int64]:
        """-1 stands for an unknown word."""
        rows = [self._row(word) for word in words]
        return np.array(rows, np.int64).reshape(-1, width)

    def first_rows(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each row, the first that spells the same word."""
        distinct, places = np.unique(rows.reshape(-1), return_inverse=True)
        words = [str(self._key(row)) for row in distinct.clip(0).tolist()]
        firsts = np.where(distinct < 0, -1, self.rows(words, 1)[:, 0])
        return firsts[places].reshape(rows.shape)

    def too_few(self, path: FilePath, known: int, total: int, things: str) -> ValueError:
        if not total:
            return ValueError(f"{path} holds no {things}; give a file that does")
        return ValueError(
            f"{known} of the {total} {things} in {path} have all their words among the first "
            f"{self.count} keys; use a set in the vectors' language, or raise restrict_vocab"
        )


class Evaluation(Table):
    def evaluate_word_analogies(
        self,
        path: FilePath,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        *,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        workers: int | None = None,
        progress: bool | None = None,
    ) -> AnalogyScores:
        """Answers lines of `a b c d` ("a is to b as c is to d"), under `: section` lines."""
        workers, sections = _checks.workers(workers), read_analogies(path, encoding, errors)
        spellings = _Spellings(self, restrict_vocab, case_insensitive)
        words = [word for section in sections.values() for line in section for word in line]
        rows = spellings.rows(words, 4)
        is_known = rows.min(axis=1) >= 0
        if not is_known.any():
            raise spellings.too_few(path, 0, len(rows), "questions")
        asked, expected = rows[is_known, :3], rows[is_known, 3]
        vectors, questions = self._vectors[: spellings.count], asked.astype(np.uint32, order="C")
        with progress_bar(progress, "analogies", "cosines", len(asked) * len(vectors)) as report:
            best = core.answer_analogies(vectors, questions, _ANSWERS_LOOKED_AT, workers, report)
        best = spellings.first_rows(best)
        is_new = (best[:, :, None] != asked[:, None, :]).all(axis=2) & (best >= 0)
        is_correct = np.zeros(len(rows), bool)
        answers = best[np.arange(len(best)), is_new.argmax(axis=1)]
        is_correct[is_known] = is_new.any(axis=1) & (answers == expected)

        scores, end = {}, 0
        for name, section in sections.items():
            part = slice(end, end := end + len(section))
            correct, answered = int(is_correct[part].sum()), int(is_known[part].sum())
            accuracy = correct / answered if answered else None
            scores[name] = SectionScore(accuracy, correct, answered, len(section) - answered)
        correct, answered = int(is_correct.sum()), len(asked)
        return AnalogyScores(correct / answered, correct, answered, len(rows) - answered, scores)

    def evaluate_word_pairs(
        self,
        path: FilePath,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        *,
        delimiter: str | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
    ) -> PairScores:
        """Compares cosines with the ratings in lines of `word word rating`."""
        pairs = read_pairs(path, encoding, errors, delimiter)
        spellings = _Spellings(self, restrict_vocab, case_insensitive)
        rows = spellings.rows([word for pair in pairs for word in (pair.first, pair.second)], 2)
        is_known = rows.min(axis=1) >= 0
        ratings = np.array([pair.score for pair in pairs])[is_known]
        if len(ratings) < 2:
            raise spellings.too_few(path, len(ratings), len(pairs), "pairs")
        first, second = (unit(self._vectors[column]) for column in rows[is_known].T)
        cosines = np.einsum("ij,ij->i", first, second).astype(np.float64)
        for name, values in ("ratings", ratings), ("cosines", cosines):
            if not np.ptp(values) > 0:
                raise ValueError(
                    f"the {name} of the {len(values)} known pairs in {path} are all equal or not "
                    "finite, so they have no correlation; use a larger set"
                )
        spearman = float(np.corrcoef(_ranks(ratings), _ranks(cosines))[0, 1])
        pearson = float(np.corrcoef(ratings, cosines)[0, 1])
        return PairScores(spearman, pearson, len(ratings), len(pairs) - len(ratings))


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (counts.cumsum() - (counts - 1) / 2)[places]
    return ranks
