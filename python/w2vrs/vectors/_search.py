"""Finding the nearest keys, for one query or for many."""

import numbers
import warnings
from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vrs import _checks
from w2vrs._core import vectors as core
from w2vrs._progress import progress_bar
from w2vrs._types import Floats, Key
from w2vrs.vectors._table import Table, is_key, key_list

# A key, a vector, a `(key or vector, weight)` pair, or several of those.
type Terms = Any
type Among = Iterable[Key] | None
type Answers = list[tuple[Key, float]]

_NO_ROW = np.iinfo(np.uint32).max


def _is_float(value: object) -> bool:
    return isinstance(value, float | np.floating)


def _is_pair(value: object) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and isinstance(value[1], numbers.Real)
        and not _is_float(value[0])
    )


def as_terms(name: str, given: Terms) -> list[Any]:
    """A list of terms, from one term or several."""
    if given is None:
        return []
    if isinstance(given, str | int):
        return [given]
    if not isinstance(given, list | tuple):
        if hasattr(given, "__array__"):
            array = np.asarray(given)
            if array.dtype.kind == "f" and array.ndim:
                return list(array) if array.ndim > 1 or not array.size else [array]
            if array.ndim > 1:
                raise TypeError(f"{name} is a 2-D array of {array.dtype}; vectors must be floats")
            given = array.reshape(-1).tolist()
        elif isinstance(given, dict):
            return list(given.items())
        elif isinstance(given, Iterable) and not isinstance(given, bytes):
            given = list(given)
        else:
            raise TypeError(f"{name} must be keys or vectors, not {given!r:.60}")
    if not any(map(_is_float, given)):
        return list(given)
    is_one_term = _is_pair(given) or all(isinstance(item, numbers.Real) for item in given)
    return [given] if is_one_term else list(given)


class Search(Table):
    @overload
    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = 10,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Answers: ...

    @overload
    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        *,
        topn: None,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Floats: ...

    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Answers | Floats:
        """`[(key, cosine)]`, best first, for the sum of `positive` less `negative`.

        A term is a key (its unit vector), a vector (as it is) or a `(term, weight)` pair. The
        query's keys are not answers. Only the first `restrict_vocab` rows, and only keys in
        `among`, can be. `topn=None` gives all those rows' cosines, in row order.
        """
        found: Answers | Floats = self._search(positive, negative, topn, restrict_vocab, among)
        return found

    def most_similar_cosmul(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Any:
        """`most_similar` by 3CosMul (Levy and Goldberg 2014). A weight is an exponent."""
        return self._search(positive, negative, topn, restrict_vocab, among, is_cosmul=True)

    def similar_by_vector(
        self,
        vector: ArrayLike,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Any:
        """`most_similar` for one vector."""
        return self._search([self._as_vector(vector)], (), topn, restrict_vocab, among)

    def similar_by_key(
        self,
        key: Key,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        among: Among = None,
    ) -> Any:
        """`most_similar` for one key."""
        return self._search([key], (), topn, restrict_vocab, among)

    similar_by_word = similar_by_key

    def neighbors(
        self,
        queries: Terms = None,
        topn: int = 10,
        among: Among = None,
        workers: int | None = None,
        *,
        progress: bool | None = None,
    ) -> tuple[NDArray[np.int64], Floats]:
        """The exact nearest rows of many keys or vectors (`None`: of every key), and their cosines.

        Both arrays have a row a query and `topn` columns, best first, ties by row. A key is not
        its own neighbour. A slot with no answer holds `len(self)` and `-inf`.
        """
        topn, workers = _checks.integer("topn", topn, 0), _checks.workers(workers)
        candidates = self._candidates(None, among)
        own_rows, given = self._batch(queries)
        asked = (self._vectors, own_rows) if given is None else (given, len(given))
        with progress_bar(progress, "neighbors", "queries", len(own_rows)) as report:
            return core.neighbors(self._vectors, candidates, asked, own_rows, topn, workers, report)

    def cluster(
        self,
        k: int,
        seed: int | None = 1,
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> NDArray[np.int64]:
        """A label in `range(k)` for each row, by k-means on the cosine. No cluster is empty."""
        k, seed, workers = _checks.integer("k", k, 1), _checks.seed(seed), _checks.workers(workers)
        with progress_bar(progress, "clustering", "rows") as report:
            return core.cluster(self._vectors, k, seed, workers, report)

    def _search(
        self,
        positive: Terms,
        negative: Terms,
        topn: int | None,
        restrict_vocab: int | None,
        among: Among,
        is_cosmul: bool = False,
    ) -> Any:
        if topn is not None:
            topn = _checks.integer("topn", topn, 0)
        rows: list[tuple[int, float]] = []
        given: list[tuple[Floats, float]] = []
        for name, terms, sign in ("positive", positive, 1.0), ("negative", negative, -1.0):
            for term in as_terms(name, terms):
                weight = sign
                if _is_pair(term):
                    term, weight = term[0], _checks.real("a weight", term[1])
                    if sign < 0 < weight:
                        warnings.warn(_ADDED_NEGATIVE.format(weight), stacklevel=3)
                if is_key(term):
                    rows.append((self._row(term), weight))
                else:
                    given.append((self._as_vector(term), weight))
        if not rows and not given:
            raise ValueError("the query is empty; give a key or a vector as positive or negative")
        candidates = self._candidates(restrict_vocab, among)
        return core.most_similar(
            self._keys, self._vectors, rows, given, is_cosmul, candidates, topn
        )

    def _candidates(self, restrict_vocab: int | None, among: Among) -> int | NDArray[np.uint32]:
        """How many of the first rows, or which rows, may be answers."""
        count = self._restricted(restrict_vocab)
        if among is None:
            return count
        rows = map(self._keys.find, key_list("among", among))
        return np.unique(np.array([r for r in rows if r is not None and r < count], np.uint32))

    def _batch(self, queries: Terms) -> tuple[NDArray[np.uint32], Floats | None]:
        """Each query's own row and, unless all the queries are keys, their vectors."""
        if queries is None:
            return np.arange(len(self), dtype=np.uint32), None
        if isinstance(queries, np.ndarray) and queries.dtype.kind == "f" and queries.ndim == 2:
            return np.full(len(queries), _NO_ROW, np.uint32), self._as_vector(queries, ndim=2)
        terms = as_terms("queries", queries)
        rows = np.array([self._row(term) if is_key(term) else _NO_ROW for term in terms], np.uint32)
        if _NO_ROW not in rows:
            return rows, None
        return rows, np.stack([self._vector_of(term) for term in terms])


_ADDED_NEGATIVE = (
    "as in gensim, a pair's weight keeps its own sign in negative=, so {0} adds the term; "
    "write -{0} to subtract it"
)
