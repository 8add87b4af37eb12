"""The likeliest keys of a distribution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vrs._core import Keys
from w2vrs._types import Key


def likeliest(
    keys: Keys, weights: NDArray[np.floating[Any]], count: int | None
) -> list[tuple[Key, float]]:
    """`count` keys, or all, with their shares of the `weights`: the best first, ties by row."""
    bar = np.partition(weights, -count)[-count] if count and count < len(weights) else 0
    rows = np.flatnonzero(~(weights < bar))
    rows = rows[np.argsort(-weights[rows], kind="stable")[:count]]
    chances = weights[rows].astype(np.float64) / weights.sum(dtype=np.float64)
    return list(zip(map(keys.key, rows.tolist()), chances.tolist(), strict=True))
