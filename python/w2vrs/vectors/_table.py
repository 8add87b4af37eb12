"""Keys and their rows: what every other part of `KeyedVectors` stands on."""

import numbers
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vrs import _checks
from w2vrs._core import Keys
from w2vrs._core.vectors import unit
from w2vrs._saved import Saved, State, key_arrays
from w2vrs._types import Floats, Key

_KEY_TYPES = str | int | numbers.Integral


def is_key(value: object) -> bool:
    return isinstance(value, _KEY_TYPES)


def key_list(name: str, keys: Any) -> list[Key]:
    """Several keys. A lone string is refused, since it would iterate as characters."""
    if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
        raise TypeError(f"{name} must be a list of keys, not {keys!r:.60}")
    return list(keys.tolist() if isinstance(keys, np.ndarray) else keys)


def missing_key(key: Key, keys: Keys) -> KeyError:
    """It names a near miss, if there is one."""
    if isinstance(key, str):
        key = str(key)
        number = [int(key)] if key.removeprefix("-").isdecimal() and len(key) < 99 else []
        similar: list[Key] = [*number, key.strip(), key.lower(), key.replace(" ", "_")]
        similar += [key.capitalize(), key.lower().replace(" ", "_")]
    else:
        key = int(key)
        similar = [str(key)]
    message = f"{key!r:.200} is not among the {len(keys)} keys"
    for other in similar:
        if keys.find(other) is not None:
            return KeyError(f"{message}, but the {type(other).__name__} {other!r:.200} is")
    return KeyError(f"{message}; test with `key in wv` first")


class Table(Saved):
    _kind: ClassVar[str] = "KeyedVectors"

    def __init__(
        self, keys: Iterable[Key] | Keys, vectors: ArrayLike, counts: ArrayLike | None = None
    ) -> None:
        self._keys = keys if isinstance(keys, Keys) else Keys(key_list("keys", keys))
        self.vectors = vectors
        self.counts = counts

    @property
    def vectors(self) -> Floats:
        """A float32 row for each key. Changes to it show in the next query."""
        return self._vectors

    @vectors.setter
    def vectors(self, vectors: ArrayLike) -> None:
        given = np.asarray(vectors)
        if given.dtype.kind not in "biuf":
            raise TypeError(f"vectors must hold real numbers, not {given.dtype}")
        if given.ndim != 2 or len(given) != len(self) or not given.shape[1]:
            raise ValueError(
                f"vectors must have a row for each of the {len(self)} keys and at least one "
                f"column, not the shape {given.shape}"
            )
        self._vectors: Floats = np.require(given, np.float32, ["C", "A"])

    @property
    def counts(self) -> NDArray[np.int64] | None:
        """How often each key occurred in training, if that is known."""
        return self._counts

    @counts.setter
    def counts(self, counts: ArrayLike | None) -> None:
        self._counts = None if counts is None else _checked_counts(counts, len(self))

    @property
    def vector_size(self) -> int:
        return int(self._vectors.shape[1])

    @cached_property
    def index_to_key(self) -> list[Key]:
        return self._keys.to_list()

    @cached_property
    def key_to_index(self) -> dict[Key, int]:
        return {key: row for row, key in enumerate(self._keys.to_list())}

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: Any) -> bool:
        try:
            return self._keys.find(key) is not None
        except TypeError:
            return False

    def __iter__(self) -> Iterator[Key]:
        return map(self._keys.key, range(len(self)))

    def __reversed__(self) -> Iterator[Key]:
        return map(self._keys.key, reversed(range(len(self))))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} keys, {self.vector_size} dimensions>"

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """A key's vector, or a row for each of several keys. Either is a copy."""
        if isinstance(keys, str):
            vector: Floats = self._vectors[self._row(keys)].copy()
            return vector
        if not isinstance(keys, Iterable):
            return self.get_vector(keys)
        return self._vectors[self._rows("keys", keys)]

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """A copy of the key's vector; with `norm`, of length 1."""
        vector: Floats = self._vectors[self._row(key)]
        return unit(vector) if norm else vector.copy()

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row. A missing key gives `default`, or without one a `KeyError`."""
        return self._row(key) if default is None or key in self else default

    def get_normed_vectors(self) -> Floats:
        """A copy of `vectors` with each row of length 1. Zero rows stay zero."""
        return unit(self._vectors)

    def _row(self, key: Key) -> int:
        row = self._keys.find(key)
        if row is None:
            raise self._missing(key)
        return row

    def _rows(self, name: str, keys: Iterable[Key]) -> NDArray[np.int64]:
        return np.array([self._row(key) for key in key_list(name, keys)], np.int64)

    def _restricted(self, restrict_vocab: int | None) -> int:
        """How many of the first rows count."""
        if restrict_vocab is None:
            return len(self)
        return min(len(self), _checks.integer("restrict_vocab", restrict_vocab, 1))

    def _vector_of(self, term: Any) -> Floats:
        return self._vectors[self._row(term)] if is_key(term) else self._as_vector(term)

    def _as_vector(self, given: Any, ndim: int = 1) -> Floats:
        """The user's own vector, or with `ndim=2` their rows, checked."""
        array = np.asarray(given)
        if array.dtype.kind not in "iuf" or not array.ndim:
            raise TypeError(f"expected a key (str or int) or a vector, not {given!r:.60}")
        if array.shape[ndim - 1 :] != (self.vector_size,):
            raise ValueError(
                f"a vector must have {self.vector_size} values, but the shape is {array.shape}"
            )
        vector: Floats = np.require(array, np.float32, ["C", "A"])
        if vector.size and not np.isfinite([vector.min(), vector.max()]).all():
            raise ValueError("a vector holds nan or inf; give finite ones")
        return vector

    def _missing(self, key: Key) -> KeyError:
        return missing_key(key, self._keys)

    def _to_state(self) -> State:
        arrays = {**key_arrays("keys", self._keys), "vectors": self._vectors}
        return State({}, arrays if self._counts is None else {**arrays, "counts": self._counts})

    @classmethod
    def _from_state(cls, state: State) -> Self:
        keys = state.keys("keys")
        counts = state.array("counts", np.int64, len(keys)) if "counts" in state.arrays else None
        return cls(keys, state.array("vectors", np.float32, len(keys), None), counts)


def _checked_counts(counts: ArrayLike, rows: int) -> NDArray[np.int64]:
    given = np.asarray(counts)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"counts must hold integers, not {given.dtype}")
    if given.shape != (rows,):
        raise ValueError(f"counts must have the shape ({rows},), one for a key, not {given.shape}")
    checked: NDArray[np.int64] = np.require(given, np.int64, "C")
    if (checked < 0).any():
        raise ValueError(f"counts must be at least 0, not {checked.min()}")
    return checked
